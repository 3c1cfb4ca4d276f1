//! The builder's errors, warnings and options, on the kernels in broken/.

use crate::support::*;
use std::path::{Path, PathBuf};
use std::{env, fs};
use test_kernels::rewrites::sort_each;
use warpheap_build::{CudaBuilder, CudaBuilderError, NvvmArch};
use warpheap_host::{DeviceBuffer, Grid, Image, Module};

/// Runs `body` as a build script would run, and returns what it told cargo.
fn as_build_script(feature: &str, body: impl FnOnce(CudaBuilder, &Path)) -> Option<String> {
    if env::var_os("CARGO").is_none() {
        skip("it needs cargo and the source");
        return None;
    }
    let output = in_child_process(|| {
        // Inside the target folder, so that the suite's own build of `core` serves.
        let out_dir = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        // SAFETY: this process runs one test, and its other thread only waits for it.
        unsafe { env::set_var("OUT_DIR", out_dir.path()) };
        let builder = CudaBuilder::new("broken").build_args(&["--features", feature]);
        body(builder, out_dir.path());
    })?;
    Some(String::from_utf8(output.stdout).unwrap())
}

fn refusal(feature: &str, parts: &[&str]) {
    as_build_script(feature, |builder, _| {
        assert_mentions(builder.build().unwrap_err(), parts)
    });
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(path).unwrap()
}

/// The error must also name the line that has the feature's name in a comment.
fn refusal_at_its_line(feature: &str, part: &str) {
    let mut lines = include_str!("../broken/src/lib.rs").lines();
    let line = 1 + lines
        .position(|line| line.ends_with(&format!("// {feature}")))
        .unwrap();
    refusal(feature, &[part, &format!("broken/src/lib.rs:{line}:")]);
}

macro_rules! refusals {
    ($($test:ident: $feature:literal, $part:literal;)*) => {$(
        #[test]
        fn $test() {
            refusal_at_its_line($feature, $part);
        }
    )*};
}
refusals! {
    a_compile_error_points_at_the_kernels_line: "type-error", "mismatched types";
    arithmetic_that_no_pass_knows_is_refused: "quad-float", "numbers of this width";
    a_misspelled_instruction_is_refused: "misspelled-ptx", "nanoslep";
    an_undeclared_name_in_ptx_is_refused: "undeclared-in-ptx", "`nowhere`";
    a_register_of_the_wrong_width_is_refused: "wrong-register", "add.u64";
    an_instruction_of_a_newer_gpu_is_refused: "newer-ptx", "Compute80";
    a_shared_address_in_a_static_is_refused: "shared-in-a-static", "differs from block to block";
    a_lock_that_claims_to_survive_a_panic_is_not_shared: "lock-in-a-box", "may hold a lock";
}

#[test]
fn too_many_bytes_of_parameters_are_refused() {
    refusal("huge-parameter", &["takes_much", "32764"]);
}

#[test]
fn too_many_bytes_of_shared_statics_are_refused() {
    refusal("huge-shared", &["`shares`", "64000", "49152"]);
}

#[test]
fn a_missing_symbol_is_named_with_its_kernel() {
    refusal(
        "unresolved",
        &["`getpid`, used by the kernel calls_the_host"],
    );
}

#[test]
fn cores_atomics_keep_their_ordering() {
    as_build_script("core-atomics", |builder, _| {
        let ptx = read(builder.build().unwrap());
        assert!(
            ptx.contains("atom.acq_rel.sys.global.or") && !ptx.contains("fence"),
            "{ptx}"
        );
    });
}

#[test]
fn a_wide_shared_value_assembles_for_the_newest_gpu() {
    as_build_script("wide-shared", |builder, _| {
        let ptx = read(builder.arch(NvvmArch::Compute121).build().unwrap());
        assert_mentions(&ptx, &["ld.shared", "st.shared"]);
        assemble(&ptx, "sm_121");
    });
}

#[test]
fn a_kernel_crate_can_have_its_own_panic_handler() {
    as_build_script("own-panic-handler", |builder, _| {
        assert_mentions(read(builder.embed().build().unwrap()), &["12345"]);
    });
}

/// Shows both that the pass must stay off, and that the simulator notices what it does.
#[test]
fn with_slsr_turned_back_on_the_suites_sort_fails() {
    as_build_script("", |_, _| {
        let ptx = CudaBuilder::new("gpu").keep_slsr().embed().build().unwrap();
        let bytes = fs::read(ptx.with_file_name("image")).unwrap();
        // SAFETY: the builder wrote the file, and the simulator stops any stray access.
        let image = Box::leak(Box::new(unsafe { Image::new(bytes.leak()) }));
        let device = simulator();
        let input = Vec::from_iter((0..40u32).map(|index| index.wrapping_mul(0x9E37_79B9)));
        let input = DeviceBuffer::from_slice(&device, &input).unwrap();
        let sorts = |image| {
            let mut out = DeviceBuffer::zeroed(&device, 1).unwrap();
            let module = Module::load(&device, image).unwrap();
            module
                .launch(Grid::new(1, 1), sort_each(&input, &mut out))
                .is_ok()
                && out.to_vec().unwrap()[0].is_sorted()
        };
        assert!(sorts(IMAGE) && !sorts(image));
    });
}

#[test]
fn rust_cudas_options_take_effect_or_say_that_they_cannot() {
    let told = as_build_script("overflow", |builder, out_dir| {
        let optix = builder.clone().optix(true).build();
        assert!(matches!(optix, Err(CudaBuilderError::Unsupported(_))));
        let nowhere = CudaBuilder::new("nowhere").build();
        assert!(matches!(
            nowhere,
            Err(CudaBuilderError::CratePathDoesntExist(_))
        ));

        let can_panic = |ptx: &str| ptx.contains("__assertfail");
        let builder = builder
            .arch(NvvmArch::Compute61)
            .copy_to(out_dir.join("k.ptx"));
        builder.clone().build().unwrap();
        let ptx = read(out_dir.join("k.ptx"));
        assert_mentions(&ptx, &[".target sm_75", ".entry adds"]);
        assert!(!can_panic(&ptx));

        let path = builder.release(false).emit_llvm_ir(true).build().unwrap();
        assert_mentions(read(path.with_extension("ll")), &["@adds("]);
        assert!(can_panic(&read(path)));
    });
    if let Some(told) = told {
        assert_mentions(told, &["cargo::warning=warpheap needs sm_75"]);
    }
}
