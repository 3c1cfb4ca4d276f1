//! Strings and ragged slices, in and out.

use crate::*;
use safe_kernels::batches::*;
use warpheap_host::{DeviceBatch, DeviceVecs, PinnedBatch};

#[test]
fn reused_batches_carry_lines_there_and_back_as_they_grow_and_shrink() {
    let module = checked();
    let (mut sent, mut received) = (
        PinnedBatch::new(device()).unwrap(),
        PinnedBatch::new(device()).unwrap(),
    );
    let (mut there, mut back) = (
        DeviceBatch::new(device()).unwrap(),
        DeviceBatch::new(device()).unwrap(),
    );
    for (len, most_words) in [
        (0, 0),
        (3, 0),
        (256, 9),
        (20, 2000),
        (9000, 1),
        (1, 5),
        (0, 0),
    ] {
        let (lines, mut vecs) = (
            lines(len, most_words),
            DeviceVecs::new(&module, len).unwrap(),
        );
        sent.clear();
        sent.extend(&lines).unwrap();
        assert!(sent.iter().eq(&lines) && sent.get(len).is_none());
        there.copy_from(&sent).unwrap();
        module.run(shout(&there, &mut vecs)).unwrap();
        back.copy_from_vecs(&vecs).unwrap();
        back.copy_to(&mut received).unwrap();
        let expected = lines
            .iter()
            .map(|line| line.to_ascii_uppercase().into_bytes());
        assert!(received.iter().eq(expected), "{len} lines");
    }
    drop((there, back));
    module.finish().unwrap();
}

/// A warp packs up to 2 KiB through shared memory, so these totals lie around a unit and around that limit.
#[test]
fn vectors_are_packed_whole_wherever_a_warps_bytes_start_and_end() {
    let totals = (0..=34).chain(2030..=2050);
    let mut random = fastrand::Rng::with_seed(1);
    let mut lines = Vec::new();
    for total in totals.clone().cycle().take(5 * totals.count()) {
        let mut warp = vec![String::new(); 32];
        for _ in 0..total {
            warp[random.usize(..32)].push(random.uppercase());
        }
        lines.append(&mut warp);
    }
    let module = checked();
    let mut sent = PinnedBatch::new(device()).unwrap();
    sent.extend(&lines).unwrap();
    let mut vecs = DeviceVecs::new(&module, lines.len()).unwrap();
    module.run(shout(&sent, &mut vecs)).unwrap();
    let expected = lines.iter().map(String::as_bytes);
    assert!(vecs.read().unwrap().iter().eq(expected));
}

#[test]
fn a_kernel_reads_rows_from_each_kind_of_batch() {
    let rows = random(600, |random| {
        Vec::from_iter((0..random.usize(..5)).map(|_| random.u64(..)))
    });
    let passed_on = |rows: &[Vec<u64>]| {
        let next = rows.iter().cycle().skip(1).take(rows.len());
        Vec::from_iter(next.map(|row| Vec::from_iter(row.iter().copied().rev())))
    };
    let module = checked();
    let [mut first, mut second, mut third] =
        [(); 3].map(|()| DeviceVecs::new(&module, rows.len()).unwrap());
    let mut pinned = PinnedBatch::new(device()).unwrap();
    pinned.extend(&rows).unwrap();
    let on_device = DeviceBatch::from_items(device(), &rows).unwrap();
    module.run(pass_on(&on_device, &mut first)).unwrap();
    module.run(pass_on(&pinned, &mut second)).unwrap();
    module.run(pass_on(&second, &mut third)).unwrap();
    assert!(first.read().unwrap().iter().eq(passed_on(&rows)));
    assert!(
        third
            .read()
            .unwrap()
            .iter()
            .eq(passed_on(&passed_on(&rows)))
    );
}

#[test]
fn an_index_past_a_batch_is_a_panic_at_its_line() {
    let module = module();
    let mut vecs = DeviceVecs::new(&module, 3).unwrap();
    let lines = DeviceBatch::from_items(device(), "one\ntwo".lines()).unwrap();
    let outcome = module.run(shout(&lines, &mut vecs));
    assert_fails(
        outcome,
        &["gpu/src/batches.rs", "the len is 2 but the index is 2"],
    );
}

#[test]
fn vecs_of_elements_with_no_size_keep_their_lengths() {
    let module = module();
    let mut vecs = DeviceVecs::new(&module, 300).unwrap();
    module.run(count_up(&mut vecs)).unwrap();
    assert!(vecs.read().unwrap().iter().map(<[()]>::len).eq(0..300));
}
