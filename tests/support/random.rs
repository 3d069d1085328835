//! Small random sketches that are dense in the constructs that interact.

use fastrand::Rng;

const BOUNDS: [&str; 12] = [
    "0..*", "0..*", "0..*", "0..1", "0..1", "1..1", "1..1", "1..*", "2..2", "1..2", "0..2", "2..3",
];

/// One statement each. Classes are `C0` and so on, and associations `r0`.
pub fn statements(seed: u64, refines: bool) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let classes = rng.usize(3..7);
    let mut lines: Vec<String> = (0..classes).map(|class| format!("class C{class}")).collect();
    for general in 0..classes {
        let subs: Vec<_> = (general + 1..classes)
            .filter(|_| rng.u8(..4) == 0)
            .map(|sub| format!("C{sub}"))
            .collect();
        match ["disjoint", "complete", "partition", "abstract", "", ""][rng.usize(..6)] {
            flags @ ("disjoint" | "complete" | "partition") if subs.len() > 1 => {
                lines.push(format!("{flags} C{general} {}", subs.join(" ")))
            }
            mark => {
                lines.extend(subs.iter().map(|sub| format!("{sub} < C{general}")));
                lines.extend((mark == "abstract").then(|| format!("abstract C{general}")));
            }
        }
    }
    let mut previous = None;
    for number in 0..rng.usize(1..5) {
        let is_alternative = number % 2 == 1 && rng.bool();
        let near = previous.filter(|_| is_alternative).unwrap_or_else(|| rng.usize(..classes));
        let far = (near + rng.usize(1..classes + usize::from(number == 3))) % classes;
        let mark = match rng.u8(..8) {
            0 | 1 => " part".to_owned(),
            2 if refines && number > 0 => format!(" subsets=r{}_1", rng.usize(..number)),
            3 if refines && number > 0 => format!(" redefines=r{}_1", rng.usize(..number)),
            _ => String::new(),
        };
        let [first, second] = [0, 1].map(|_| BOUNDS[rng.usize(..BOUNDS.len())]);
        lines.push(format!(
            "{}r{number}: C{near} {first}, C{far} {second}{mark}",
            if rng.u8(..10) == 0 { "class " } else { "" }
        ));
        lines.extend(is_alternative.then(|| format!("xor r{} r{number}", number - 1)));
        previous = Some(near);
    }
    if rng.u8(..8) == 0 {
        let part = rng.usize(..classes);
        lines.extend([8, 9].map(|number| {
            format!(
                "r{number}: C{} {}..1, C{part} 0..* part",
                rng.usize(..classes),
                rng.u8(..3).min(1)
            )
        }));
    }
    if rng.u8(..4) == 0 {
        lines.push(format!("create C{} C{}", rng.usize(..classes), rng.usize(..classes)));
    }
    if refines && rng.u8(..5) == 0 {
        let ends = [0, 1, 2]
            .map(|_| format!("C{} {}", rng.usize(..classes), BOUNDS[rng.usize(..BOUNDS.len())]));
        lines.push(format!("t: {}", ends.join(", ")));
    }
    lines
}
