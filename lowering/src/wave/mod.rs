//! Derives the wave CFG and its exec masks from the thread CFG.
