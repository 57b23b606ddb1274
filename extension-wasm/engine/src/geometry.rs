//! Boxes and points in CSS pixels, and where to press.

use serde::{Deserialize, Serialize};

/// How far a point that hits no control is moved to reach one.
pub const SNAP_PX: f64 = 24.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 2]", into = "[f64; 2]")]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl From<[f64; 2]> for Point {
    fn from([x, y]: [f64; 2]) -> Self {
        Self { x, y }
    }
}

impl From<Point> for [f64; 2] {
    fn from(point: Point) -> Self {
        [point.x, point.y]
    }
}

impl Point {
    pub fn distance_to(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    /// The point `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        Self { x: self.x + (other.x - self.x) * share, y: self.y + (other.y - self.y) * share }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 4]")]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl From<[f64; 4]> for Rect {
    fn from([x, y, width, height]: [f64; 4]) -> Self {
        Self { x, y, width, height }
    }
}

impl Rect {
    pub fn of_size(size: Point) -> Self {
        Self { x: 0.0, y: 0.0, width: size.x, height: size.y }
    }

    pub fn around(points: &[Point]) -> Self {
        let extent = |axis: fn(&Point) -> f64| {
            points.iter().map(axis).fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)))
        };
        let ((x, right), (y, bottom)) = (extent(|point| point.x), extent(|point| point.y));
        if points.is_empty() { Self::default() } else { Self { x, y, width: right - x, height: bottom - y } }
    }

    pub fn sides(self) -> [f64; 4] {
        [self.x, self.y, self.width, self.height]
    }

    pub fn right(self) -> f64 {
        self.x + self.width
    }

    pub fn bottom(self) -> f64 {
        self.y + self.height
    }

    pub fn at(self, across: f64, down: f64) -> Point {
        Point { x: self.x + self.width * across, y: self.y + self.height * down }
    }

    pub fn centre(self) -> Point {
        self.at(0.5, 0.5)
    }

    pub fn corners(self) -> [Point; 4] {
        [self.at(0.0, 0.0), self.at(1.0, 0.0), self.at(0.0, 1.0), self.at(1.0, 1.0)]
    }

    pub fn widened(self, by: f64) -> Self {
        Self { x: self.x - by, y: self.y - by, width: self.width + 2.0 * by, height: self.height + 2.0 * by }
    }

    /// The shared part, if it is at least a pixel each way.
    pub fn overlap(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let (width, height) = (self.right().min(other.right()) - x, self.bottom().min(other.bottom()) - y);
        (width >= 1.0 && height >= 1.0).then_some(Self { x, y, width, height })
    }

    pub fn distance_to(self, point: Point) -> f64 {
        let gap = |low: f64, high: f64, at: f64| (low - at).max(at - high).max(0.0);
        gap(self.x, self.right(), point.x).hypot(gap(self.y, self.bottom(), point.y))
    }
}

/// Points worth trying on an element drawn as `boxes`, best first. The centre of a wrapped link's bounds can miss it.
pub fn press_points(boxes: &[Rect], viewport: Rect) -> Vec<Point> {
    const SPREAD: [(f64, f64); 8] =
        [(0.2, 0.5), (0.8, 0.5), (0.5, 0.2), (0.5, 0.8), (0.08, 0.15), (0.92, 0.15), (0.08, 0.85), (0.92, 0.85)];
    let shown: Vec<Rect> = boxes.iter().filter_map(|part| part.overlap(viewport)).take(3).collect();
    let spread = shown.iter().take(1).flat_map(|part| SPREAD.map(|(across, down)| part.at(across, down)));
    shown.iter().map(|part| part.centre()).chain(spread).map(whole_pixel).collect()
}

/// Mouse events carry whole pixels, so the guard and the hit test must look at the same one.
pub fn whole_pixel(point: Point) -> Point {
    Point { x: point.x.floor(), y: point.y.floor() }
}

/// The pointer's way from `from` through `route`, in about `steps` moves, ending on the route's last point.
pub fn pointer_path(from: Point, route: &[Point], steps: u32, curved: bool) -> Vec<Point> {
    let per_leg = (steps as usize / route.len().max(1)).max(1);
    let mut path = Vec::new();
    for (start, end) in [from].iter().chain(route).zip(route) {
        for step in 1..per_leg {
            let share = step as f64 / per_leg as f64;
            let bulge = if curved { share * (1.0 - share) * 0.4 } else { 0.0 };
            let straight = start.towards(*end, share);
            path.push(Point { x: straight.x - (end.y - start.y) * bulge, y: straight.y + (end.x - start.x) * bulge });
        }
        path.push(*end);
    }
    path
}

/// How a frame's viewport lies in its parent's, under any flat transform.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Placement {
    matrix: [f64; 4],
    /// The centre of the frame's element in the parent. A transform keeps it at the centre of the bounds.
    centre: Point,
    /// The viewport's top left corner, from that centre, before the transform.
    corner: Point,
}

impl Placement {
    pub fn outwards(&self, inner: Point) -> Point {
        let [a, b, c, d] = self.matrix;
        let (x, y) = (inner.x + self.corner.x, inner.y + self.corner.y);
        Point { x: self.centre.x + a * x + c * y, y: self.centre.y + b * x + d * y }
    }

    pub fn inwards(&self, outer: Point) -> Point {
        let [a, b, c, d] = self.matrix;
        let (x, y, scale) = (outer.x - self.centre.x, outer.y - self.centre.y, a * d - b * c);
        Point { x: (d * x - c * y) / scale - self.corner.x, y: (a * y - b * x) / scale - self.corner.y }
    }

    pub fn bounds_of(&self, inner: Rect) -> Rect {
        Rect::around(&inner.corners().map(|corner| self.outwards(corner)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_link_is_pressed_on_its_first_visible_part() {
        let parts = [[500.0, -30.0, 50.0, 20.0], [0.0, 10.0, 80.0, 20.0]].map(Rect::from);
        assert_eq!(press_points(&parts, [0.0, 0.0, 800.0, 600.0].into())[0], Point { x: 40.0, y: 20.0 });
        assert!(press_points(&parts[..1], [0.0, 0.0, 800.0, 600.0].into()).is_empty());
    }

    #[test]
    fn a_turned_and_scaled_frame_maps_both_ways() {
        let frame =
            Placement { matrix: [0.0, 0.5, -0.5, 0.0], centre: [300.0, 200.0].into(), corner: [-100.0, -50.0].into() };
        assert_eq!(frame.outwards([0.0, 0.0].into()), [325.0, 150.0].into());
        assert_eq!(frame.inwards([325.0, 150.0].into()), [0.0, 0.0].into());
    }

    #[test]
    fn a_path_passes_through_its_route() {
        let route = [[10.0, 0.0], [10.0, 10.0]].map(Point::from);
        let path = pointer_path(Point::default(), &route, 4, false);
        assert_eq!(path, [[5.0, 0.0], [10.0, 0.0], [10.0, 5.0], [10.0, 10.0]].map(Point::from));
    }
}
