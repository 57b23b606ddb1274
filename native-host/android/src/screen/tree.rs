//! uiautomator's XML, as a flat list of views.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use tabclaw_engine::geometry::Rect;

const MOST_VIEWS: usize = 20_000;
const DEEPEST: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct View {
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// The views inside it are those after it, up to this one.
    pub end: usize,
    /// Without its package, as is the id.
    pub class: String,
    pub id: String,
    pub package: String,
    pub text: String,
    pub description: String,
    /// Most versions have none. All give an empty field's hint as its text.
    pub hint: Option<String>,
    pub rect: Rect,
    /// Its place among its siblings from the bottom up, which few versions give.
    pub drawing_order: u32,
    pub is_checkable: bool,
    pub is_checked: bool,
    pub is_clickable: bool,
    pub is_long_clickable: bool,
    pub is_disabled: bool,
    pub is_focused: bool,
    pub is_password: bool,
    pub is_scrollable: bool,
    pub is_selected: bool,
    /// It has no area, or says that it is not visible.
    pub is_hidden: bool,
}

impl View {
    pub fn is(&self, class: &str) -> bool {
        self.class.ends_with(class)
    }

    pub fn is_editable(&self) -> bool {
        ["EditText", "AutoCompleteTextView", "SearchAutoComplete"].iter().any(|class| self.is(class))
    }
}

/// The error says what is wrong with the XML.
pub fn parse(xml: &str) -> Result<Vec<View>, String> {
    let (mut reader, mut views, mut open) = (Reader::from_str(xml), Vec::<View>::new(), Vec::new());
    loop {
        let event = reader.read_event().map_err(|error| error.to_string())?;
        match &event {
            Event::Start(tag) | Event::Empty(tag) if tag.name().as_ref() == "node" => {
                if views.len() >= MOST_VIEWS || open.len() >= DEEPEST {
                    return Err(format!("it has more than {MOST_VIEWS} views, or {DEEPEST} levels"));
                }
                let (at, parent) = (views.len(), open.last().copied());
                views.push(View { parent, end: at + 1, ..view_of(tag)? });
                parent.inspect(|parent: &usize| views[*parent].children.push(at));
                open.extend(matches!(event, Event::Start(_)).then_some(at));
            }
            Event::End(tag) if tag.name().as_ref() == "node" => {
                let end = views.len();
                open.pop().inspect(|at| views[*at].end = end);
            }
            Event::End(tag) if tag.name().as_ref() == "hierarchy" && open.is_empty() => return Ok(views),
            Event::Empty(tag) if tag.name().as_ref() == "hierarchy" && open.is_empty() => return Ok(views),
            Event::Eof => return Err("it ends early".into()),
            _ => {}
        }
    }
}

fn view_of(tag: &BytesStart) -> Result<View, String> {
    let mut view = View::default();
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(|error| error.to_string())?;
        let (raw, is_set) = (&attribute.value, attribute.value == "true");
        let after = |marks: &[char]| unescaped(raw.rsplit(marks).next().unwrap_or_default());
        match attribute.key.as_ref() {
            "class" => view.class = after(&['.', '$']),
            "resource-id" => view.id = after(&['/']),
            "package" => view.package = unescaped(raw),
            "text" => view.text = unescaped(raw),
            "content-desc" => view.description = unescaped(raw),
            "hint" => view.hint = Some(unescaped(raw)),
            "bounds" => view.rect = rect_of(raw).unwrap_or_default(),
            "drawing-order" => view.drawing_order = raw.parse().unwrap_or_default(),
            "checkable" => view.is_checkable = is_set,
            "checked" => view.is_checked = is_set,
            "clickable" => view.is_clickable = is_set,
            "long-clickable" => view.is_long_clickable = is_set,
            "enabled" => view.is_disabled = !is_set,
            "focused" => view.is_focused = is_set,
            "password" => view.is_password = is_set,
            "scrollable" => view.is_scrollable = is_set,
            "selected" => view.is_selected = is_set,
            "visible-to-user" => view.is_hidden = !is_set,
            _ => {}
        }
    }
    view.is_hidden |= view.rect.width < 1.0 || view.rect.height < 1.0;
    Ok(view)
}

fn rect_of(bounds: &str) -> Option<Rect> {
    let mut numbers = bounds.split(['[', ']', ',']).filter(|part| !part.is_empty());
    let mut next = || numbers.next()?.trim().parse::<i32>().ok().map(|number| f64::from(number.max(0)));
    let (x, y) = (next()?, next()?);
    Some(Rect { x, y, width: next()? - x, height: next()? - y })
}

/// Some versions write an emoji as two references to its halves, which XML forbids and parsers refuse.
fn unescaped(raw: &str) -> String {
    if !raw.contains('&') {
        return raw.into();
    }
    let mut pieces = raw.split('&');
    let mut units = Vec::from_iter(pieces.next().unwrap_or_default().encode_utf16());
    for piece in pieces {
        let (code, rest) =
            piece.split_once(';').and_then(|(name, rest)| Some((code_of(name)?, rest))).unwrap_or(('&' as u32, piece));
        match char::from_u32(code) {
            Some(letter) => units.extend_from_slice(letter.encode_utf16(&mut [0; 2])),
            None => units.push(u16::try_from(code).unwrap_or(0xfffd)),
        }
        units.extend(rest.encode_utf16());
    }
    String::from_utf16_lossy(&units)
}

fn code_of(entity: &str) -> Option<u32> {
    match (entity.strip_prefix("#x"), entity.strip_prefix('#')) {
        (Some(digits), _) => u32::from_str_radix(digits, 16).ok(),
        (_, Some(digits)) => digits.parse().ok(),
        _ => quick_xml::escape::resolve_xml_entity(entity)?.chars().next().map(u32::from),
    }
}
