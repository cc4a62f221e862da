//! Hive's reputation as people see it: 25 for a new account, and 9 more for each tenfold.

const NEUTRAL: f64 = 25.0;
const PER_TENFOLD: f64 = 9.0;
/// Raw values with fewer digits than this all show as neutral.
const THRESHOLD_DIGITS: f64 = 9.0;

/// To two decimals, and from only the four leading digits, as Hivemind shows it.
pub fn shown(raw: i64) -> f64 {
    let magnitude = raw.unsigned_abs().max(1);
    let dropped = 10_u64.pow(magnitude.ilog10().saturating_sub(3));
    let tenfolds = (((magnitude - magnitude % dropped) as f64).log10() - THRESHOLD_DIGITS).max(0.0);
    ((NEUTRAL + PER_TENFOLD * tenfolds.copysign(raw as f64)) * 100.0).round() / 100.0
}

/// A raw value that shows as `shown`. Nodes give only the latter.
pub fn raw(shown: f64) -> i64 {
    if shown == NEUTRAL {
        return 0;
    }
    // Half a thousandth more makes up for the digits that showing drops.
    let magnitude = 10_f64.powf((shown - NEUTRAL).abs() / PER_TENFOLD + THRESHOLD_DIGITS) * 1.0005;
    magnitude.copysign(shown - NEUTRAL) as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tenfold_is_worth_nine() {
        assert_eq!(
            [0, 999_999_999, 10_000_000_000, -100_000_000_000, 95_832_978_796_820].map(shown),
            [25.0, 25.0, 34.0, 7.0, 69.83]
        );
    }

    #[test]
    fn a_shown_value_survives_the_trip_through_raw() {
        for hundredths in -2000..9000 {
            let value = f64::from(hundredths) / 100.0;
            assert_eq!(shown(raw(value)), value);
        }
    }
}
