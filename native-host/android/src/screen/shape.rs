//! What a person would take each view for: a control, a row of a list, a title, and what comes before what.

use std::collections::HashMap;

use tabclaw_engine::geometry::Rect;
use tabclaw_engine::words::tidy;

use super::tree::View;

/// A clickable box with more texts than this is a part of the screen, and they are not its label.
const MOST_LABELS: usize = 8;
const DIALOG_IDS: &[&str] = &["alertTitle", "parentPanel", "buttonPanel", "design_bottom_sheet"];

pub struct Shape<'a> {
    pub views: &'a [View],
    pub window: Rect,
    pub is_dialog: bool,
    /// Whether each view is one item of a list.
    pub items: Vec<bool>,
    /// Around what each view shows. A layout is often far larger than that.
    extents: Vec<Option<Rect>>,
}

impl<'a> Shape<'a> {
    pub fn of(views: &'a [View]) -> Self {
        let window = views.first().map(|root| root.rect).unwrap_or_default();
        let is_dialog = window.x > 0.0 && window.y > 0.0 || views.iter().any(|view| DIALOG_IDS.contains(&&*view.id));
        let mut shape = Self { views, window, is_dialog, items: Vec::new(), extents: vec![None; views.len()] };
        for (at, view) in views.iter().enumerate().rev() {
            let own = (!view.is_hidden && (shape.is_control(at) || !shape.words(at).is_empty())).then_some(view.rect);
            let parts = view.children.iter().filter_map(|child| shape.extents[*child]).chain(own);
            let corners = Vec::from_iter(parts.flat_map(Rect::corners));
            shape.extents[at] = (!corners.is_empty()).then(|| Rect::around(&corners));
        }
        let build = |view: &'a View| {
            (view.parent, &view.class, &view.id, Vec::from_iter(view.children.iter().map(|at| &views[*at].class)))
        };
        let mut counts = HashMap::<_, u32>::new();
        views
            .iter()
            .filter(|view| view.children.len() > 1)
            .for_each(|view| *counts.entry(build(view)).or_default() += 1);
        let is_item = |view: &'a View| {
            view.parent.is_some_and(|parent| shape.is_list(parent))
                || counts.get(&build(view)).is_some_and(|it| *it > 1)
        };
        shape.items = views.iter().map(is_item).collect();
        shape
    }

    pub fn is_list(&self, at: usize) -> bool {
        let view = &self.views[at];
        let holds_pages = view.is("ScrollView") || view.is("Pager") || view.is("WebView");
        ["RecyclerView", "ListView", "GridView"].iter().any(|class| view.is(class))
            || view.is_scrollable && !holds_pages && view.children.len() > 1
    }

    pub fn is_control(&self, at: usize) -> bool {
        // Such a list takes the taps for its rows.
        let is_adapter = |view: &View| view.is("ListView") || view.is("GridView");
        let (view, parent) = (&self.views[at], self.views[at].parent.map(|parent| &self.views[parent]));
        let takes_taps = view.is_clickable || view.is_long_clickable || view.is_editable() || view.is("SeekBar");
        // Some toolkits take the taps away from a disabled button.
        let is_greyed = view.is_disabled && !view.children.is_empty() && parent.is_some_and(|it| !it.is_disabled);
        let is_row = parent.is_some_and(|parent| is_adapter(parent) && parent.is_clickable);
        !view.is_hidden
            && !is_adapter(view)
            && !view.is("WebView")
            && (takes_taps || is_row || self.is_open_tab(at) || is_greyed)
    }

    /// The selected one of some tabs takes no taps.
    pub fn is_open_tab(&self, at: usize) -> bool {
        let view = &self.views[at];
        let siblings = view.parent.filter(|_| view.is_selected).map_or(&[][..], |bar| &self.views[bar].children);
        let is_other_tab = |other: &View| other.is_clickable && !other.is_selected && other.class == view.class;
        siblings.iter().any(|other| is_other_tab(&self.views[*other]))
    }

    /// What it shows. A field's text is its value, and a password is never a label.
    pub fn text(&self, at: usize) -> String {
        let view = &self.views[at];
        if view.is_hidden || view.is_editable() || view.is_password { String::new() } else { tidy(&view.text) }
    }

    /// Its text, else its description.
    pub fn words(&self, at: usize) -> String {
        let (view, text) = (&self.views[at], self.text(at));
        if text.is_empty() && !view.is_hidden { tidy(&view.description) } else { text }
    }

    /// The view, and those around it from the inside out.
    pub fn lineage(&self, at: usize) -> impl Iterator<Item = usize> + use<'a> {
        let views = self.views;
        std::iter::successors(Some(at), move |at| views[*at].parent)
    }

    /// Its children that show anything, from the top down. Those side by side keep their order, which follows the
    /// direction of the script.
    pub fn in_order(&self, at: usize) -> Vec<usize> {
        let shown = |child: &usize| Some((*child, self.extents[*child].or_else(|| self.lone_extent(*child))?));
        let mut children = Vec::from_iter(self.views[at].children.iter().filter_map(shown));
        children.sort_by(|a, b| a.1.y.total_cmp(&b.1.y));
        let (mut band, mut bottom) = (0, f64::MIN);
        let mut banded = Vec::from_iter(children.into_iter().map(|(child, extent)| {
            if extent.centre().y >= bottom {
                (band, bottom) = (band + 1, extent.bottom());
            }
            (band, child)
        }));
        banded.sort_unstable();
        banded.into_iter().map(|(_, child)| child).collect()
    }

    /// For what matters without words or taps.
    fn lone_extent(&self, at: usize) -> Option<Rect> {
        let matters =
            |view: &View| view.is_checkable || view.is_scrollable || view.is("ProgressBar") || view.is("WebView");
        self.views[at..self.views[at].end].iter().find(|view| !view.is_hidden && matters(view)).map(|view| view.rect)
    }

    /// The views inside it in reading order, apart from other controls and what is in those.
    pub fn own_parts(&self, at: usize) -> Vec<usize> {
        let parts = self.in_order(at).into_iter().filter(|child| !self.is_control(*child));
        parts.flat_map(|child| [child].into_iter().chain(self.own_parts(child))).collect()
    }

    /// Whether the texts in a control are its label.
    pub fn is_labelled_by(&self, at: usize, texts: usize) -> bool {
        let inside = &self.views[at + 1..self.views[at].end];
        let is_pane = self.views[at].rect.height > self.window.height * 0.5 && texts > 2;
        texts <= MOST_LABELS && !is_pane && !inside.iter().any(|view| view.is_scrollable || view.is_editable())
    }

    /// Whether it is the edge of a row that is mostly scrolled away.
    pub fn is_sliver(&self, at: usize) -> bool {
        let view = &self.views[at];
        view.parent.map(|parent| &self.views[parent]).is_some_and(|list| {
            let is_at_edge = view.rect.y <= list.rect.y || view.rect.bottom() >= list.rect.bottom();
            let is_lower = |other: &usize| view.rect.height * 2.0 < self.views[*other].rect.height;
            list.is_scrollable && is_at_edge && list.children.iter().any(is_lower)
        })
    }

    pub fn is_title(&self, at: usize) -> bool {
        let is_bar = |view: &View| view.is("Toolbar") || view.id.ends_with("toolbar") || view.id == "action_bar";
        let view = &self.views[at];
        let is_called_so = view.id.to_lowercase().ends_with("title") && !view.id.contains("sub");
        let is_first_in_bar = view.parent.is_some_and(|bar| {
            let is_text = |child: &&usize| !self.is_control(**child) && !self.words(**child).is_empty();
            is_bar(&self.views[bar]) && self.views[bar].children.iter().find(is_text) == Some(&at)
        });
        is_bar(view)
            || is_first_in_bar
            || is_called_so && !self.lineage(at).any(|it| self.items[it] || self.is_control(it))
    }
}
