//! The axis of a chart of rates, or of their differences.

/// A range with round ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub step: f64,
}

impl Scale {
    /// The tightest that holds `values` in about four steps.
    pub fn holding(values: impl IntoIterator<Item = f64>) -> Scale {
        const STEPS: [f64; 11] = [0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25];
        // Keeps a value that rounding has put just beyond a step from adding another.
        const SLACK: f64 = 1e-9;
        let ends = values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let step = STEPS.into_iter().find(|step| high - low <= step * 4.0).unwrap_or(0.5);
        let (first, last) = ((low / step + SLACK).floor(), (high / step - SLACK).ceil());
        Scale { low: first * step, high: last.max(first + 1.0) * step, step }
    }

    /// How far along `value` lies, from 0 to 100.
    pub fn place(self, value: f64) -> f64 {
        ((value - self.low) / (self.high - self.low) * 100.0).clamp(0.0, 100.0)
    }

    pub fn ticks(self) -> impl Iterator<Item = f64> {
        (0..=((self.high - self.low) / self.step).round() as u32)
            .map(move |tick| self.low + f64::from(tick) * self.step)
    }

    /// The decimals that a tick needs as a percentage.
    pub fn decimals(self) -> usize {
        usize::from(self.step < 0.01) + usize::from(self.step < 0.001)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_are_round() {
        let ticks = |values: &[f64]| {
            let scale = Scale::holding(values.iter().copied());
            scale.ticks().map(|tick| format!("{:.*}", scale.decimals(), tick * 100.0)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(ticks(&[0.0, 0.88]), "0 25 50 75 100");
        assert_eq!(ticks(&[0.9871, 1.0]), "98.5 99.0 99.5 100.0");
        assert_eq!(ticks(&[-0.066, 0.0]), "-8 -6 -4 -2 0");
        assert_eq!(ticks(&[0.5]), "50.00 50.01");
    }
}
