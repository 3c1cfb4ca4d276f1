//! A vector clock over every thread of a grid, as a trie whose copies share their parts.
//!
//! Threads that pass a lock on have nearly the same clock, so a join visits only what differs, and
//! a clock takes memory only for that.

use std::array;
use std::rc::Rc;

use crate::registers::lanes;
use crate::simd::Simd;

/// The warps of a leaf. With fewer, a join of unrelated clocks spends its time on pointers; with more,
/// a release copies too much.
const LEAF: u32 = 8;

/// What is known of one warp. An access is known if its time is below the bound.
#[derive(Clone, Copy, Default)]
pub(super) struct Bounds {
    /// For every thread of the block. Only a block's first warp has it.
    pub(super) block: u32,
    pub(super) lanes: [u32; 32],
}

impl Bounds {
    #[inline(always)]
    fn includes(&self, other: &Self) -> bool {
        let pairs = self.lanes.iter().zip(&other.lanes);
        pairs.fold(self.block >= other.block, |all, (mine, theirs)| {
            all & (mine >= theirs)
        })
    }

    #[inline(always)]
    pub(super) fn max(&self, other: &Self) -> Self {
        Self {
            block: self.block.max(other.block),
            lanes: array::from_fn(|lane| self.lanes[lane].max(other.lanes[lane])),
        }
    }
}

/// [`Bounds`] by the warp's number in the grid.
#[derive(Clone, Default)]
pub(super) struct View {
    root: Option<Rc<Node>>,
    /// The warps below this were [trimmed](Self::trim) away, so all that they do counts as known.
    pub(super) floor: u32,
}

struct Node {
    /// The bits above `bit` that all of its leaves' numbers have.
    prefix: u32,
    /// The bit that chooses a child, or zero in a leaf.
    bit: u32,
    warps: u32,
    contents: Contents,
}

enum Contents {
    Leaf(Leaf),
    Children([Rc<Node>; 2]),
}

/// Those of [`LEAF`] neighbouring warps of which anything is known.
struct Leaf {
    present: u32,
    bounds: Box<[Bounds]>,
}

impl Leaf {
    #[inline]
    fn get(&self, place: usize) -> Option<&Bounds> {
        let rank = || (self.present & ((1 << place) - 1)).count_ones() as usize;
        (self.present >> place & 1 != 0).then(|| &self.bounds[rank()])
    }

    #[inline(always)]
    fn includes(&self, other: &Self) -> bool {
        for (place, theirs) in lanes(other.present).zip(&other.bounds) {
            match self.get(place) {
                Some(mine) if mine.includes(theirs) => {}
                _ => return false,
            }
        }
        true
    }

    #[inline(always)]
    fn max(&self, other: &Self) -> Self {
        let present = self.present | other.present;
        let mut bounds = Vec::with_capacity(present.count_ones() as usize);
        for place in lanes(present) {
            match (self.get(place), other.get(place)) {
                (Some(mine), Some(theirs)) => bounds.push(mine.max(theirs)),
                (mine, theirs) => bounds.extend(mine.or(theirs)),
            }
        }
        let bounds = bounds.into();
        Self { present, bounds }
    }
}

impl View {
    pub(super) fn of(warp: u32, bounds: Bounds) -> Self {
        let (present, bounds) = (1 << (warp % LEAF), [bounds].into());
        Self {
            root: Some(Node::leaf(warp / LEAF, Leaf { present, bounds })),
            floor: 0,
        }
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// Whether one is a copy of the other.
    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        self.root.as_ref().map(Rc::as_ptr) == other.root.as_ref().map(Rc::as_ptr)
            && self.floor == other.floor
    }

    #[inline]
    pub(super) fn get(&self, warp: u32) -> Option<&Bounds> {
        let (mut node, number) = (self.root.as_ref()?, warp / LEAF);
        loop {
            match &node.contents {
                Contents::Leaf(_) if node.prefix != number => return None,
                Contents::Leaf(leaf) => return leaf.get((warp % LEAF) as usize),
                Contents::Children(children) => node = &children[node.side(number)],
            }
        }
    }

    #[inline]
    pub(super) fn join(&mut self, other: &Self) {
        self.floor = self.floor.max(other.floor);
        match (&mut self.root, &other.root) {
            (_, None) => {}
            (Some(mine), Some(theirs)) => *mine = merge(mine, theirs),
            (None, _) => self.root.clone_from(&other.root),
        }
    }

    /// Keeps at most this many warps, the latest. That can hide a race, but never makes one up.
    pub(super) fn trim(&mut self, most: u32) {
        if let Some(root) = self.root.as_mut().filter(|root| root.warps > most) {
            let (kept, first) = last_warps(root, most - most / 4);
            (*root, self.floor) = (kept, self.floor.max(first));
        }
    }
}

/// Joins one view into many, most of which are copies of the one before.
#[derive(Default)]
pub(super) struct Joiner {
    last: [View; 3],
}

impl Joiner {
    pub(super) fn join(&mut self, into: &mut View, other: &View) {
        let [before, added, after] = &self.last;
        if other.is_empty() || into.is(other) {
        } else if before.is(into) && added.is(other) {
            into.clone_from(after);
        } else {
            let before = into.clone();
            into.join(other);
            self.last = [before, other.clone(), into.clone()];
        }
    }
}

impl Node {
    fn leaf(number: u32, leaf: Leaf) -> Rc<Self> {
        Rc::new(Self {
            prefix: number,
            bit: 0,
            warps: leaf.present.count_ones(),
            contents: Contents::Leaf(leaf),
        })
    }

    fn branch(within: u32, bit: u32, children: [Rc<Self>; 2]) -> Rc<Self> {
        Rc::new(Self {
            prefix: within & !(bit | (bit - 1)),
            bit,
            warps: children[0].warps + children[1].warps,
            contents: Contents::Children(children),
        })
    }

    fn side(&self, leaf: u32) -> usize {
        usize::from(leaf & self.bit != 0)
    }

    fn covers(&self, other: &Self) -> bool {
        other.prefix & !(self.bit | self.bit.saturating_sub(1)) == self.prefix
    }

    fn has_children(&self, wanted: &[Rc<Self>; 2]) -> bool {
        matches!(&self.contents, Contents::Children([low, high])
            if Rc::ptr_eq(low, &wanted[0]) && Rc::ptr_eq(high, &wanted[1]))
    }
}

/// The whole leaves that have them, and the number of the first warp that those could have.
fn last_warps(node: &Rc<Node>, count: u32) -> (Rc<Node>, u32) {
    match &node.contents {
        Contents::Leaf(_) => (node.clone(), node.prefix * LEAF),
        Contents::Children([_, high]) if high.warps >= count => last_warps(high, count),
        Contents::Children([low, high]) => {
            let (low, first) = last_warps(low, count - high.warps);
            (
                Node::branch(node.prefix, node.bit, [low, high.clone()]),
                first,
            )
        }
    }
}

/// Gives one of the two itself if it has all that the other has.
#[inline(always)]
fn merge(one: &Rc<Node>, other: &Rc<Node>) -> Rc<Node> {
    match Rc::ptr_eq(one, other) {
        true => one.clone(),
        false => merge_distinct(one, other),
    }
}

fn merge_distinct(one: &Rc<Node>, other: &Rc<Node>) -> Rc<Node> {
    // Of two equal nodes every join picks the same, so that views come to share it.
    let rank = |node: &Rc<Node>| (node.bit, Rc::as_ptr(node));
    let (wide, narrow) = match rank(one) > rank(other) {
        true => (one, other),
        false => (other, one),
    };
    if !wide.covers(narrow) {
        let bit = 1 << (wide.prefix ^ narrow.prefix).ilog2();
        let children = match wide.prefix & bit {
            0 => [wide.clone(), narrow.clone()],
            _ => [narrow.clone(), wide.clone()],
        };
        return Node::branch(wide.prefix, bit, children);
    }
    let children = match (&wide.contents, &narrow.contents) {
        (Contents::Leaf(first), Contents::Leaf(second)) => {
            return Simd::run_best(
                #[inline(always)]
                || match () {
                    () if first.includes(second) => wide.clone(),
                    () if second.includes(first) => narrow.clone(),
                    () => Node::leaf(wide.prefix, first.max(second)),
                },
            );
        }
        (Contents::Children(first), Contents::Children(second)) if wide.bit == narrow.bit => {
            [merge(&first[0], &second[0]), merge(&first[1], &second[1])]
        }
        (Contents::Children([low, high]), _) => match wide.side(narrow.prefix) {
            0 => [merge(low, narrow), high.clone()],
            _ => [low.clone(), merge(high, narrow)],
        },
        (Contents::Leaf(_), _) => unreachable!("a leaf is no wider than a branch"),
    };
    let same = [wide, narrow]
        .into_iter()
        .find(|node| node.has_children(&children));
    same.cloned()
        .unwrap_or_else(|| Node::branch(wide.prefix, wide.bit, children))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_agree_with_plain_vector_clocks() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut clocks = vec![(View::default(), [0u32; 200]); 12];
        for _ in 0..3000 {
            let (view, plain) = clocks[rng.usize(..12)].clone();
            let (mine, my_plain) = &mut clocks[rng.usize(..12)];
            let (warp, block) = (rng.u32(..200), rng.u32(1..1000));
            mine.join(&view);
            mine.join(&View::of(
                warp,
                Bounds {
                    block,
                    ..Bounds::default()
                },
            ));
            *my_plain = array::from_fn(|index| my_plain[index].max(plain[index]));
            my_plain[warp as usize] = my_plain[warp as usize].max(block);
            let found = array::from_fn(|warp| mine.get(warp as u32).map_or(0, |known| known.block));
            assert_eq!(found, *my_plain);
        }
        let (mut trimmed, plain) = clocks[0].clone();
        trimmed.trim(40);
        assert_eq!((0..200).filter_map(|warp| trimmed.get(warp)).count(), 32);
        for warp in trimmed.floor..200 {
            assert_eq!(
                trimmed.get(warp).map_or(0, |known| known.block),
                plain[warp as usize]
            );
        }
    }
}
