//! The size of a screenshot, and the way back from its pixels to the page.

use crate::geometry::{Point, Rect};

/// Chrome cannot capture a taller surface.
pub const TALLEST_CAPTURE_PX: f64 = 16_000.0;

/// A picture of `area`, a part of the document in CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    pub area: Rect,
    /// Picture pixels for each CSS pixel.
    pub scale: f64,
}

impl Picture {
    /// At `wanted` scale if that fits within `most` pixels each way, else as large as fits.
    pub fn fitting(area: Rect, wanted: f64, most: Point) -> Self {
        let area = Rect {
            x: area.x.round(),
            y: area.y.round(),
            width: area.width.round().max(1.0),
            height: area.height.round().max(1.0),
        };
        Self { area, scale: wanted.min(most.x / area.width).min(most.y / area.height) }
    }

    pub fn size(&self) -> Point {
        Point { x: (self.area.width * self.scale).round(), y: (self.area.height * self.scale).round() }
    }

    /// Where a pixel of the picture lies in the document.
    pub fn to_document(&self, pixel: Point) -> Point {
        Point { x: self.area.x + pixel.x / self.scale, y: self.area.y + pixel.y / self.scale }
    }

    /// A round distance between grid lines that leaves room for their labels.
    pub fn grid_step(&self) -> f64 {
        [10.0, 20.0, 50.0, 100.0, 200.0, 500.0]
            .into_iter()
            .find(|step| step * self.scale >= 70.0 && *step >= 50.0)
            .unwrap_or(1000.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dense_screen_is_scaled_down_and_its_pixels_map_back() {
        let picture = Picture::fitting([0.0, 300.0, 1600.0, 900.0].into(), 2.0, [1280.0, 2000.0].into());
        assert_eq!(picture.size(), [1280.0, 720.0].into());
        assert_eq!(picture.to_document([640.0, 360.0].into()), [800.0, 750.0].into());
    }
}
