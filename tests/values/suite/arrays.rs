//! Reducing, scanning and selecting over whole buffers.

use crate::*;
use safe_kernels::arrays::*;
use warpheap_host::{DeviceKind, ValueBuffer, array::Operator};

/// A size for the simulator, or one at which a GPU's blocks wait for one another.
fn size(simulated: usize, on_gpu: usize) -> usize {
    match device().kind() {
        DeviceKind::Simulator => simulated,
        _ => on_gpu,
    }
}

/// Checks all three, on a part of a buffer that starts at `skip`, and that nothing around it is written.
fn agree_with_the_host<T: Pod + PartialEq + std::fmt::Debug>(
    module: &Module,
    (values, skip): (&[T], usize),
    identity: T,
    (operator, combine): (impl Fn() -> Operator<'static, T>, impl Fn(T, T) -> T),
) {
    let mut totals = vec![identity];
    for &value in &values[skip..] {
        totals.push(combine(totals[totals.len() - 1], value));
    }
    let (whole, len) = (buffer(values), values.len() - skip);
    let (input, total) = (whole.slice(skip..).unwrap(), totals[len]);
    assert_eq!(
        module.reduce(&input, identity, operator()).unwrap(),
        total,
        "{len}"
    );
    for (scan, expected) in [Module::scan, Module::scan_exclusive]
        .into_iter()
        .zip([&totals[1..], &totals[..len]])
    {
        let mut out = zeros(skip + len + 1);
        let found = scan(
            module,
            &input,
            &mut out.slice_mut(skip..skip + len).unwrap(),
            identity,
            operator(),
        );
        assert_eq!(found.unwrap(), total, "{len}");
        let expected = [&vec![T::zeroed(); skip], expected, &[T::zeroed()]].concat();
        assert!(out.to_vec().unwrap() == expected, "{len}");
    }
}

#[test]
fn an_operator_that_does_not_commute_keeps_its_order_at_the_edges_of_tiles() {
    let module = checked();
    for (len, skip) in [
        (0, 0),
        (1, 0),
        (511, 0),
        (513, 1),
        (4096, 0),
        (4097, 0),
        (13_000, 3),
    ] {
        agree_with_the_host(&module, (&affines(len), skip), UNCHANGED, (compose, then));
    }
}

#[test]
fn totals_pass_through_many_groups_of_tiles() {
    let (module, values) = (module(), affines(size(420_000, 5_000_000)));
    for seed in 0..2 {
        device().set_seed(seed).unwrap();
        agree_with_the_host(&module, (&values, 0), UNCHANGED, (compose, then));
    }
}

#[test]
fn elements_of_any_size_work_and_the_look_back_has_no_race() {
    let bytes = random(20_001, |random| random.u8(..251));
    let modulo = |a, b| ((u32::from(a) + u32::from(b)) % 251) as u8;
    agree_with_the_host(&checked(), (&bytes, 1), 0, (|| add_modulo(251), modulo));

    // More than a group of tiles.
    let wide = random(35_000, |random| [(); 9].map(|()| random.u32(..)));
    let each = |a: Wide, b: Wide| std::array::from_fn(|i| a[i].wrapping_add(b[i]));
    agree_with_the_host(&checked(), (&wide, 0), [0; 9], (add_each, each));
}

#[test]
fn a_reduction_of_more_tiles_than_blocks_takes_every_element() {
    let len = 1024 * 1024 + 5000;
    let (module, mut words) = (module(), zeros::<u32>(9 * len));
    module
        .run(warpheap_host::array::iota(&mut words, 0))
        .unwrap();
    let sum = |field| (0..len as u32).fold(0u32, |sum, i| sum.wrapping_add(9 * i + field));
    let found = module
        .reduce(&words.cast().unwrap(), [0; 9], add_each())
        .unwrap();
    assert_eq!(found, [0, 1, 2, 3, 4, 5, 6, 7, 8].map(sum));
}

#[test]
fn floats_have_the_same_bits_whatever_the_order_of_blocks_and_on_the_simulator() {
    let values = random(600_000, |random| random.f32() - 0.4);
    let sums = |module: Module, seed| {
        module.device().set_seed(seed).unwrap();
        let input = DeviceBuffer::from_slice(module.device(), &values).unwrap();
        let mut out = DeviceBuffer::zeroed(module.device(), values.len()).unwrap();
        module.scan(&input, &mut out, 0.0, add()).unwrap();
        (
            module.reduce(&input, 0.0, add()).unwrap(),
            out.to_vec().unwrap(),
        )
    };
    let (total, running) = sums(module(), 1);
    let exact: f64 = values.iter().copied().map(f64::from).sum();
    for found in [total, running[values.len() - 1]] {
        assert!(
            (f64::from(found) / exact - 1.0).abs() < 1e-5,
            "{found} {exact}"
        );
    }
    assert!(sums(simulated(Heap::default()), 2) == (total, running));
}

#[test]
fn select_is_stable_and_writes_nothing_more() {
    let cases = [
        (0, 2),
        (1, 1),
        (33, 2),
        (8192, 1),
        (8193, 99),
        (30_000, 3),
        (size(300_000, 9_000_000), 2),
    ];
    for (len, one_in) in cases {
        let module = if len < 100_000 { checked() } else { module() };
        let table = Vec::from_iter((1..=1000).map(|number| number % one_in == 0));
        let (values, mut out) = (
            random(len + 1, |random| random.u32(1..=1000)),
            zeros(len + 1),
        );
        let listed = ValueBuffer::from_slice(device(), &table).unwrap();
        let count = module.select(
            &buffer(&values).slice(1..).unwrap(),
            &mut out,
            is_listed(&listed),
        );
        let mut expected =
            Vec::from_iter(values[1..].iter().copied().filter(|it| it % one_in == 0));
        assert_eq!(count.unwrap(), expected.len());
        expected.resize(len + 1, 0);
        assert!(out.to_vec().unwrap() == expected, "{len}");
    }
    let (pairs, mut out) = (affines(10_000), zeros(10_000));
    let count = checked()
        .select(&buffer(&pairs), &mut out, starts_odd())
        .unwrap();
    assert!(
        out.to_vec().unwrap()[..count]
            .iter()
            .eq(pairs.iter().filter(|pair| pair[1] % 2 == 1))
    );
}

#[test]
fn select_copies_elements_of_every_alignment() {
    macro_rules! check {
        ($($integer:ident)*) => {$(
            let triples = random(3000, |random| [(); 3].map(|()| random.$integer(..)));
            let mut out = zeros(triples.len());
            let count = checked().select(&buffer(&triples), &mut out, ends_odd::<$integer>());
            let wanted = triples.iter().filter(|triple| triple[2] % 2 == 1);
            assert!(out.to_vec().unwrap()[..count.unwrap()].iter().eq(wanted));
        )*};
    }
    check!(u8 u16 u64 u128);
}

#[test]
fn a_panic_in_one_tile_ends_the_launch_and_the_next_works() {
    let (module, len) = (module(), size(50_000, 20_000_000));
    let (mut values, mut out) = (buffer(&vec![1; len]), zeros(len));
    let listed = ValueBuffer::filled(device(), 1, true).unwrap();
    for bad in [0..1, 8192..9216, 20_000..20_001] {
        values
            .slice_mut(bad.clone())
            .unwrap()
            .set_u32(u32::MAX)
            .unwrap();
        assert_fails(
            module.scan(&values, &mut out, 0, add_checked()),
            &["add_checked.scan", "the sum fits"],
        );
        assert_fails(module.reduce(&values, 0, add_checked()), &["the sum fits"]);
        assert_fails(
            module.select(&values, &mut out, is_listed(&listed)),
            &["index out of bounds"],
        );
        values.slice_mut(bad).unwrap().set_u32(1).unwrap();
    }
    assert_eq!(
        module.scan(&values, &mut out, 0, add_checked()).unwrap(),
        len as u32
    );
}

#[test]
fn an_output_of_the_wrong_length_is_refused() {
    let (module, input) = (module(), affines(3));
    assert_fails(
        module.scan(&buffer(&input), &mut zeros(4), UNCHANGED, compose()),
        &["3 and 4"],
    );
    assert_fails(
        module.select(&buffer(&input), &mut zeros(2), starts_odd()),
        &["room for all"],
    );
}
