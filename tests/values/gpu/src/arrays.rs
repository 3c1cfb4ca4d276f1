use warpheap_std::{float::Float, prelude::*};

/// `x * [0] + [1]`. Composing these is associative, and not commutative.
pub type Affine = [u32; 2];

pub const UNCHANGED: Affine = [1, 0];

pub fn then([a, b]: Affine, [c, d]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

#[kernel(operator)]
pub fn compose(first: Affine, second: Affine) -> Affine {
    then(first, second)
}

#[kernel(operator, for F in [f32, f64])]
pub fn add<F: Float>(a: F, b: F) -> F {
    a + b
}

#[kernel(operator)]
pub fn add_modulo(a: u8, b: u8, modulus: u8) -> u8 {
    ((u32::from(a) + u32::from(b)) % u32::from(modulus)) as u8
}

/// So large that a lane holds only four.
pub type Wide = [u32; 9];

#[kernel(operator)]
pub fn add_each(a: Wide, b: Wide) -> Wide {
    core::array::from_fn(|i| a[i].wrapping_add(b[i]))
}

#[kernel(operator)]
pub fn add_checked(a: u32, b: u32) -> u32 {
    a.checked_add(b).expect("the sum fits")
}

/// It panics for a number that is not in the table, as padding would not be.
#[kernel(predicate)]
pub fn is_listed(number: u32, table: &[bool]) -> bool {
    table[number as usize - 1]
}

#[kernel(predicate, for T in [u8, u16, u64, u128])]
pub fn ends_odd<T: warpheap_std::bytemuck::Pod + Into<u128>>(triple: [T; 3]) -> bool {
    triple[2].into() % 2 == 1
}

#[kernel(predicate)]
pub fn starts_odd(pair: Affine) -> bool {
    pair[1] % 2 == 1
}
