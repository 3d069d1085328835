//! A run of state machines as a sequence diagram in SVG, with the states on the lifelines.

use maud::{Markup, html};

use super::layout::text_width;
use super::svg::{points, text};
use crate::report::tokens::flat;
use crate::trace::Sequence;

const ROW: f64 = 30.0;
/// Of a longer run, only the end is drawn.
const MAX_TURNS: usize = 300;

pub fn markup(sequence: &Sequence) -> Markup {
    let turns = &sequence.turns[sequence.turns.len().saturating_sub(MAX_TURNS)..];
    let names = sequence.lifelines.iter().flat_map(|(name, state)| [name, state]);
    let labels = turns.iter().flat_map(|turn| {
        [&turn.event, &turn.to].into_iter().chain(turn.sends.iter().map(|send| &send.1))
    });
    let column =
        names.chain(labels).map(|label| text_width(&flat(label))).fold(60.0, f64::max).ceil()
            + 28.0;
    // The environment is at the left edge.
    let x =
        |lifeline: Option<usize>| lifeline.map_or(4.0, |lifeline| column * (lifeline as f64 + 1.0));
    let state = |lifeline: usize, y: f64, label: &str, is_marked: bool, radius: u32| {
        let width = text_width(&flat(label)).ceil() + 14.0;
        html! { g.node.marked[is_marked] {
            rect x=(x(Some(lifeline)) - width / 2.0) y=(y - 11.0) width=(width) height="22" rx=(radius) {}
            (text(if radius == 0 { "title" } else { "label" }, (x(Some(lifeline)), y), &flat(label)))
        } }
    };
    let arrow = |from: Option<usize>, to: Option<usize>, y: f64, label: &str| {
        let (start, end) = (if from == to { x(from) + column / 2.0 } else { x(from) }, x(to));
        let back = if end > start { -8.0 } else { 8.0 };
        html! {
            polyline points=(points([(start, y + 6.0), (end, y + 6.0)])) {}
            polyline points=(points([(end + back, y + 2.0), (end, y + 6.0), (end + back, y + 10.0)])) {}
            (text("label", (end + back / 8.0 * column / 2.0, y - 3.0), &flat(label)))
        }
    };
    let (mut rows, mut y) = (Vec::new(), 2.0 * ROW - 8.0);
    let mut next = || {
        y += ROW;
        y
    };
    for (turn, left) in turns.iter().zip((0..turns.len()).rev()) {
        rows.extend(turn.is_native.then(|| arrow(None, Some(turn.lifeline), next(), &turn.event)));
        rows.push(state(
            turn.lifeline,
            next(),
            if turn.is_unhandled { &turn.event } else { &turn.to },
            turn.is_unhandled || left == 0,
            10,
        ));
        rows.extend(
            turn.sends
                .iter()
                .map(|(receiver, signal)| arrow(Some(turn.lifeline), *receiver, next(), signal)),
        );
    }
    let (width, height) = (column * (sequence.lifelines.len() as f64 + 0.5) + column / 2.0, next());
    html! {
        svg.uml xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}")) {
            rect.paper width="100%" height="100%" {}
            @for (lifeline, (name, first)) in sequence.lifelines.iter().enumerate() {
                polyline.dashed points=(points([(x(Some(lifeline)), 20.0), (x(Some(lifeline)), height)])) {}
                (state(lifeline, 16.0, name, false, 0))
                (state(lifeline, 2.0 * ROW - 8.0, if turns.len() < sequence.turns.len() { "…" } else { first }, false, 10))
            }
            @for row in rows { (row) }
        }
    }
}
