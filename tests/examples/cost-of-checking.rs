//! Prints what checking costs on the simulator, for several kinds of kernel:
//! `cargo run -p warpheap-tests --example cost-of-checking`.

use test_kernels::{basics, checked, heap, ported};
use warpheap_host::{Device, DeviceBuffer, DeviceChoice, Grid, Heap, Image, Module, Result};

static IMAGE: &Image = warpheap_host::include_kernels!(test_kernels);

/// Unlike the wall clock, this does not count the time of other programs.
fn cpu_seconds() -> f64 {
    // The kernel brings the figure up to date when the thread gives way.
    std::thread::yield_now();
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").expect("Linux");
    let nanoseconds = statistics
        .split(' ')
        .next()
        .and_then(|first| first.parse::<f64>().ok());
    nanoseconds.expect("a count of nanoseconds") / 1e9
}

fn main() -> Result<()> {
    let device = Device::open(DeviceChoice::Simulator)?;
    let measure = |name: &str, launch: &mut dyn FnMut(&Module) -> Result<()>| -> Result<()> {
        let (mut best, heap) = ([f64::INFINITY; 3], Heap::default());
        let load = |heap| Module::with_heap(&device, IMAGE, heap);
        let modules = [load(heap)?, load(heap.checked())?, load(heap.guarded())?];
        // They take turns, since a shared core's speed drifts.
        for _ in 0..8 {
            for (best, module) in best.iter_mut().zip(&modules) {
                let start = cpu_seconds();
                launch(module)?;
                *best = best.min(cpu_seconds() - start);
            }
        }
        let [plain, checked, guarded] = best.map(|seconds| seconds * 1e3);
        let [checked, guarded] = [checked / plain, guarded / plain];
        println!("| {name} | {plain:.1} | {checked:.1} | {guarded:.1} |");
        Ok(())
    };
    println!(
        "| Kernel | Unchecked, ms | Checked, times that | The guards of a GPU alone |\n|---|---|---|---|"
    );

    let mut words = DeviceBuffer::<u32>::zeroed(&device, 1 << 20)?;
    measure("Add to each of 2^20 words", &mut |module| {
        module.launch(Grid::covering(1 << 20), basics::add_own_index(&mut words))
    })?;
    let matrix = DeviceBuffer::from_slice(&device, &[1.0f32; 128 * 128])?;
    let mut product = DeviceBuffer::<f32>::zeroed(&device, matrix.len())?;
    measure("Tiled product of 128 by 128 matrices", &mut |module| {
        let tile = ported::TILE as u32;
        // SAFETY: each of the three holds a matrix of this size.
        let call = unsafe { ported::tiled_product(&matrix, &matrix, &mut product, 128) };
        module.launch(Grid::new((128 / tile, 128 / tile), (tile, tile)), call)
    })?;
    let (mut total, one) = (
        DeviceBuffer::zeroed(&device, 1)?,
        DeviceBuffer::from_slice(&device, &[1u32])?,
    );
    measure("Relaxed atomics of 2^19 threads", &mut |module| {
        module.launch(
            Grid::covering(1 << 19),
            ported::count_in_shared(&mut total, &one),
        )
    })?;
    let (mut signed, mut floats) = (
        DeviceBuffer::zeroed(&device, 1)?,
        DeviceBuffer::zeroed(&device, 1)?,
    );
    measure(
        "A contended `AcqRel` loop of 1,024 threads",
        &mut |module| {
            module.launch(
                Grid::covering(1024),
                basics::tally(&mut words, &mut signed, &mut floats),
            )
        },
    )?;
    measure("Collections in each of 2,048 threads", &mut |module| {
        module.launch(Grid::covering(2048), heap::collections(&mut words))
    })?;
    measure(
        "2,048 threads trade heap blocks through atomics",
        &mut |module| {
            let mut shelf = DeviceBuffer::zeroed(&device, 64)?;
            [(2048, 4), (64, 0)]
                .into_iter()
                .try_for_each(|(threads, rounds)| {
                    // SAFETY: the shelf holds only this kernel's blocks.
                    let call = unsafe { checked::trade(&mut shelf, rounds, 200, &mut total) };
                    module.launch(Grid::covering(threads), call)
                })
        },
    )
}
