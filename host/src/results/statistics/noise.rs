//! Random numbers for simulations, the same in every run.

use metewand_protocol::Digest;
use statrs::distribution::{ContinuousCDF, Normal};

#[derive(Default)]
pub struct Noise(u64);

impl Noise {
    pub fn normal(&mut self) -> f64 {
        self.0 += 1;
        let digest = Digest::of(&self.0.to_le_bytes());
        let word = u32::from_le_bytes(*digest.as_bytes().first_chunk().unwrap());
        Normal::standard().inverse_cdf((f64::from(word) + 0.5) / 2_f64.powi(32))
    }

    pub fn sorted(&mut self, count: usize, draw: impl Fn(&mut Self) -> f64) -> Vec<f64> {
        let mut values: Vec<_> = (0..count).map(|_| draw(self)).collect();
        super::sort(&mut values);
        values
    }
}
