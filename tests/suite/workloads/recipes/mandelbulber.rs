//! Mandelbulber's ray marchers, all looking at the origin from the same place.

use gpuc_emulator::{Argument, Kernel};

use super::{Element, Recipe, buffer, image, value};

const SIDE: u32 = 8;
const PIXEL_SIZE: usize = 24;
const CONSTANTS_SIZE: usize = 57632;

/// Fields of `sClInConstants` in version 2.20, by their offsets. The others are 0.
const INTEGERS: &[(usize, u32)] = &[
    (24, SIDE), // imageHeight
    (28, SIDE), // imageWidth
    (68, 1),    // minN
    (72, 8),    // N
    (57044, 1), // addCConstant
    (57080, 1), // checkForBailout
];
const REALS: &[(usize, &[f32])] = &[
    (688, &[1.0, 1e-4]),                             // absMaxMarchingStep, absMinMarchingStep
    (768, &[1.0, 0.1, 4.0, 1.0, 1e-4]), // DEFactor, deltaDERelativeDelta, detailLevel, detailSizeMax, detailSizeMin
    (872, &[0.8]),                      // fov
    (912, &[-45.0, 45.0, 1.0]),         // mainLightAlpha, mainLightBeta, mainLightIntensity
    (932, &[1e3, 1e-2, 0.125]),         // relMaxMarchingStep, relMinMarchingStep, resolution
    (948, &[1.0]),                      // smoothness
    (968, &[6.0]),                      // viewDistanceMax
    (1568, &[-2.0, -2.0, -2.0, 0.0, 2.0, 2.0, 2.0]), // limitMin, limitMax
    (1632, &[0.1, -3.0, 0.2]),          // camera
    (2272, &[1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0]), // mRotFractalRotation
    (2404, &[8.0]),                     // bulb.power
    (3600, &[-1.5, 1.0, 2.0]),          // mandelbox: scale, foldingLimit, foldingValue
    (4288, &[1.0, 0.25, 4.0]),          // mandelbox: fR2, mR2, mboxFactor1
    (5924, &[3.0]),                     // transformCommon.scale3
    (7800, &[1.0]),                     // analyticDE.scale1
    (56828, &[1.0]),                    // formulaWeight
    (57116, &[10.0]),                   // bailout
    (57344, &[1.0; 4]),                 // constantMultiplier
];

pub fn recipe(kernel: &Kernel) -> Recipe {
    let (mut random, mut mapped) = (fastrand::Rng::with_seed(1), Vec::new());
    let arguments = kernel.parameters.iter().map(|parameter| match parameter.type_name.as_deref() {
        Some("sClPixel*") => (Argument::Buffer(vec![0; PIXEL_SIZE * (SIDE * SIDE) as usize]), Element::Pixel),
        Some("sClInConstants*") => buffer(constants()),
        Some("buffer_image*") => image(&mut random, SIDE, &mut mapped),
        Some("int") => value([1]),
        // No lights or primitives, and one black material.
        _ => buffer(vec![0; 4096]),
    });
    let mut recipe = Recipe::new(&kernel.name, [1; 3], [SIDE, SIDE, 1], arguments.collect());
    recipe.launch.mapped = mapped;
    recipe.launch.step_limit = 3_000_000;
    recipe
}

fn constants() -> Vec<u8> {
    let reals =
        REALS.iter().flat_map(|&(start, values)| (start..).step_by(4).zip(values.iter().map(|value| value.to_bits())));
    let mut bytes = vec![0; CONSTANTS_SIZE];
    for (offset, word) in INTEGERS.iter().copied().chain(reals) {
        bytes[offset..offset + 4].copy_from_slice(&word.to_le_bytes());
    }
    bytes
}
