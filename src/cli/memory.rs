//! How the command gets its memory. A page that is touched for the first time costs as much as an IR instruction does.

use gpuc_buffers::Context;

/// For a command that compiles one input. Large buffers then go back to the allocator, where any later pass finds them.
pub(super) fn expect_one_compilation() {
    const SMALL_BYTES: usize = 2 << 10;
    Context::keep_none_above(SMALL_BYTES);
}

#[cfg(target_os = "linux")]
mod huge_pages {
    use std::alloc::{GlobalAlloc, Layout, System};

    /// A smaller block may hold no whole huge page.
    const LARGE_BYTES: usize = 4 << 20;

    /// The system's allocator, asking for huge pages in large blocks. They take a quarter off the time of a huge kernel.
    struct HugePages;

    #[global_allocator]
    static ALLOCATOR: HugePages = HugePages;

    #[inline]
    fn advised(block: *mut u8, bytes: usize) -> *mut u8 {
        if bytes >= LARGE_BYTES && !block.is_null() {
            let start = block.map_addr(|address| address & !(rustix::param::page_size() - 1));
            let length = block.addr() - start.addr() + bytes;
            // SAFETY: these pages are mapped, and this advice changes no byte. A system may decline it.
            _ = unsafe { rustix::mm::madvise(start.cast(), length, rustix::mm::Advice::LinuxHugepage) };
        }
        block
    }

    // SAFETY: each method is the system's, with the caller's own arguments.
    unsafe impl GlobalAlloc for HugePages {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            advised(unsafe { System.alloc(layout) }, layout.size())
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
        }

        unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
            advised(unsafe { System.realloc(block, layout, bytes) }, bytes)
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            unsafe { System.dealloc(block, layout) }
        }
    }
}
