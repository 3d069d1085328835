//! A diagram as SVG, in UML's notation.

use itertools::Itertools;
use maud::{Markup, PreEscaped, html};

use super::layout::{LINE, Point, Route, TEXT_OFFSET, lay_out};
use super::{Diagram, Edge, EdgeKind, End, Node, Shape};
use crate::report::printable;

pub const STYLE: &str = include_str!("diagram.css");

pub fn render(diagram: &Diagram, style: Option<&'static str>) -> Markup {
    let layout = lay_out(diagram);
    let (width, height) = (layout.size.0.ceil(), layout.size.1.ceil());
    let edges = || diagram.edges.iter().zip(&layout.routes);
    html! {
        svg.uml xmlns="http://www.w3.org/2000/svg" role="img" width=(width) height=(height) viewBox=(format!("0 0 {width} {height}")) {
            @if let Some(style) = style { style { (PreEscaped(style)) } }
            rect.paper width="100%" height="100%" {}
            @for (edge, route) in edges() { (line(edge, route)) }
            @for (node, &frame) in diagram.nodes.iter().zip(&layout.frames) { (shape(node, frame)) }
            @for (edge, route) in edges() { (labels(edge, route)) }
        }
    }
}

fn round(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

pub fn points(points: impl IntoIterator<Item = Point>) -> String {
    points.into_iter().map(|(x, y)| format!("{},{}", round(x), round(y))).join(" ")
}

pub fn text(class: &str, (x, y): Point, content: &str) -> Markup {
    html! { @if !content.is_empty() { text class=(class.trim()) x=(round(x)) y=(round(y)) { (printable(content)) } } }
}

/// Each end's point on its node, and 1 if the line leaves it downwards or -1 if upwards.
fn tips(route: &Route) -> [(Point, f64); 2] {
    let (points, last) = (&route.points, route.points.len() - 1);
    [(points[0], points[1]), (points[last], points[last - 1])]
        .map(|(tip, next)| (tip, if next.1 < tip.1 { -1.0 } else { 1.0 }))
}

fn line(edge: &Edge, route: &Route) -> Markup {
    let tips = tips(route);
    let outline = |end: usize, offsets: &[Point]| {
        let ((x, y), direction) = tips[end];
        points(offsets.iter().map(|&(across, along)| (x + across, y + along * direction)))
    };
    let is_dashed =
        matches!(edge.kind, EdgeKind::Realization | EdgeKind::Dependency | EdgeKind::Anchor);
    html! {
        g.edge.marked[edge.is_marked] {
            polyline.dashed[is_dashed] points=(points(route.points.iter().copied())) {}
            @match edge.kind {
                EdgeKind::Generalization | EdgeKind::Realization => polygon.hollow points=(outline(0, &[(0.0, 0.0), (8.0, 14.0), (-8.0, 14.0)])) {},
                EdgeKind::Dependency | EdgeKind::Flow => polyline points=(outline(1, &[(6.0, 11.0), (0.0, 0.0), (-6.0, 11.0)])) {},
                _ => {},
            }
            @for end in (0..2).filter(|&end| edge.ends[end].has_diamond) {
                polygon.solid points=(outline(end, &[(0.0, 0.0), (6.0, 9.0), (0.0, 18.0), (-6.0, 9.0)])) {}
            }
        }
    }
}

fn labels(edge: &Edge, route: &Route) -> Markup {
    let beside = |end: &End, ((x, y), direction): (Point, f64)| {
        let at = |line: f64| (x + TEXT_OFFSET, y + direction * (line * LINE - 5.0));
        html! { (text(if end.is_marked { "bound marked" } else { "bound" }, at(1.0), &end.bounds)) (text("role", at(2.0), &end.role)) }
    };
    html! {
        @for (end, tip) in edge.ends.iter().zip(tips(route)) { (beside(end, tip)) }
        (text(if edge.is_marked { "label marked" } else { "label" }, route.label, &edge.label))
    }
}

fn shape(node: &Node, ((x, y), (width, height)): (Point, Point)) -> Markup {
    let (centre, right, bottom) = (x + width / 2.0, x + width, y + height);
    let title = y + LINE * if node.keyword.is_some() { 2.0 } else { 1.0 };
    let style = format!(
        "title {} {}",
        if node.is_abstract { "abstract" } else { "" },
        if node.is_object { "object" } else { "" }
    );
    let disc = |class: &str, radius: f64| html! { circle class=(class) cx=(round(centre)) cy=(round(y + height / 2.0)) r=(radius) {} };
    html! {
        g.node.marked[node.is_marked] {
            @match node.shape {
                Shape::Box => rect x=(round(x)) y=(round(y)) width=(round(width)) height=(round(height)) {},
                Shape::Note => polygon points=(points([(x, y), (right - 9.0, y), (right, y + 9.0), (right, bottom), (x, bottom)])) {},
                Shape::Diamond => polygon points=(points([(centre, y), (right, y + height / 2.0), (centre, bottom), (x, y + height / 2.0)])) {},
                Shape::Joint => {},
                Shape::Rounded => rect x=(round(x)) y=(round(y)) width=(round(width)) height=(round(height)) rx="12" {},
                Shape::Bar => polygon.solid points=(points([(x, y), (right, y), (right, bottom), (x, bottom)])) {},
                Shape::Start => (disc("solid", height / 2.0)),
                Shape::Stop { is_final } => { (disc("hollow", height / 2.0)) @if is_final { (disc("solid", height / 2.0 - 4.0)) } @else { (text("label", (centre, y + height / 2.0), "×")) } },
            }
            @if node.shape.has_text() {
                (text("label", (centre, y + LINE), node.keyword.as_deref().unwrap_or_default()))
                (text(&style, (centre, title), &node.title))
            } @else {
                (text("role", (right + TEXT_OFFSET, y + height / 2.0 - LINE / 2.0), &node.title))
            }
            @if !node.lines.is_empty() { polyline points=(points([(x, title + LINE - 2.0), (right, title + LINE - 2.0)])) {} }
            @for (line, number) in node.lines.iter().zip(1..) { (text("member", (x + 10.0, title + 11.0 + LINE * f64::from(number)), line)) }
        }
    }
}
