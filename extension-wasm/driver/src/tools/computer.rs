//! `chrome_computer`: the other tools' abilities, in the words that vision models use.

use serde_json::json;
use tabclaw_engine::geometry::Rect;
use tabclaw_engine::keys::{ALT, CONTROL, META, SHIFT, Strokes, chord};
use tabclaw_protocol::tools::{Computer, ComputerAction, Screenshot, WaitFor, with_defaults};
use tabclaw_protocol::{Fault, Index, Reply, Spot};

use super::drag::Drag;
use super::fill::Entry;
use super::pointer::{Mark, Press};
use crate::action::Action;
use crate::effects::Report;
use crate::input::Button;
use crate::{Outcome, Page};

const WHEEL_TICK_PX: f64 = 100.0;
const LONGEST_PAUSE_S: f64 = 30.0;
const ZOOM: f64 = 4.0;

pub async fn computer(page: &Page, asked: &Computer) -> Outcome<Reply> {
    match asked.action {
        ComputerAction::Screenshot | ComputerAction::Zoom => {
            let is_zoom = asked.action == ComputerAction::Zoom;
            let shot = Screenshot {
                region: if is_zoom { Some(asked.region.ok_or_else(|| needs(asked, "region"))?) } else { asked.region },
                grid: asked.grid.as_ref().is_some_and(|grid| grid.0 != "false"),
                high_clarity: asked.high_clarity,
                format: asked.format,
                quality: asked.quality,
                ..with_defaults(Screenshot::params())
            };
            super::screenshot::capture(page, &shot, None, is_zoom.then_some(ZOOM)).await
        }
        ComputerAction::Wait if asked.text.is_some() => {
            let wanted = WaitFor {
                text: asked.text.clone(),
                gone: !asked.appear,
                timeout_ms: asked.timeout,
                ..WaitFor::default()
            };
            super::wait::wait_for(page, &wanted).await
        }
        _ => {
            let mut action = Action::new(page, None);
            let done = act(&mut action, asked).await;
            action.conclude(done, false).await
        }
    }
}

fn needs(asked: &Computer, what: &str) -> Fault {
    Fault::bad_arguments(format!("{} needs {what}", asked.action.word()), "Add it and call again")
}

async fn act(action: &mut Action<'_>, asked: &Computer) -> Outcome<Report> {
    let page = action.page;
    let held = &asked.modifiers;
    let modifiers = [(held.alt_key, ALT), (held.ctrl_key, CONTROL), (held.meta_key, META), (held.shift_key, SHIFT)];
    let modifiers = modifiers.iter().filter(|(is_held, _)| *is_held).fold(0, |bits, (_, bit)| bits | bit);
    let press = |button, count| Press { button, count, modifiers, hold_ms: asked.dwell_ms, humanize: false };
    let named = || page.target_if_named(asked.r#ref, asked.selector.as_deref());
    let mark = async |index: Option<Index>, selector: Option<&str>, spot: Option<Spot>, snap: bool| match page
        .target_if_named(index, selector)
        .await?
    {
        Some(target) => Ok(Mark::from(target)),
        None => {
            page.mark_at(spot.ok_or_else(|| needs(asked, "a ref or coordinates"))?, asked.coordinate_space, snap).await
        }
    };
    let own_mark = |snap| mark(asked.r#ref, asked.selector.as_deref(), asked.coordinates, snap);
    let text = || asked.text.as_deref().filter(|text| !text.is_empty()).ok_or_else(|| needs(asked, "text"));
    match asked.action {
        ComputerAction::LeftClick => action.press(own_mark(asked.auto_snap).await?, press(Button::Left, 1)).await,
        ComputerAction::RightClick => action.press(own_mark(asked.auto_snap).await?, press(Button::Right, 1)).await,
        ComputerAction::DoubleClick => action.press(own_mark(asked.auto_snap).await?, press(Button::Left, 2)).await,
        ComputerAction::TripleClick => action.press(own_mark(asked.auto_snap).await?, press(Button::Left, 3)).await,
        ComputerAction::Hover => action.press(own_mark(asked.auto_snap).await?, press(Button::Left, 0)).await,
        ComputerAction::LeftClickDrag => {
            let (from, to) =
                (mark(asked.start_ref, None, asked.start_coordinates, false).await?, own_mark(false).await?);
            action.drag(from, to, Drag { via: Vec::new(), steps: 8, press: press(Button::Left, 1) }).await
        }
        ComputerAction::Scroll => {
            let at = match (named().await?, asked.coordinates) {
                (Some(target), _) => page.aim(target, false).await?.point,
                (None, Some(spot)) => page.point_of(spot, asked.coordinate_space).await?,
                (None, None) => Rect::of_size(page.framing().await?.viewport).centre(),
            };
            action.turn_wheel(at, asked.scroll_direction, f64::from(asked.scroll_amount) * WHEEL_TICK_PX).await
        }
        ComputerAction::ScrollTo => {
            let target = named().await?.ok_or_else(|| needs(asked, "ref"))?;
            action.watch(None, &[&target.world]).await?;
            page.scroll_to(&target, "center").await?;
            action.settle().await.map(|()| Report::new(format!("brought {} into view", target.title()), json!({})))
        }
        ComputerAction::Type => action.keys(named().await?, Strokes::Text(text()?.into()), 0).await,
        ComputerAction::Key => {
            let keys = text()?.split_whitespace().map(chord).collect::<Outcome<Vec<_>>>()?;
            let repeated = (0..asked.repeat).flat_map(|_| keys.iter().cloned());
            action.keys(named().await?, Strokes::Keys(repeated.collect()), 0).await
        }
        ComputerAction::Fill => {
            let value = asked
                .value
                .as_ref()
                .map(|value| value.0.as_str())
                .or(asked.text.as_deref())
                .ok_or_else(|| needs(asked, "value"))?;
            action
                .fill(
                    named().await?.ok_or_else(|| needs(asked, "ref or selector"))?,
                    Entry { text: value, ..Entry::default() },
                )
                .await
        }
        ComputerAction::FillForm if asked.elements.is_empty() => Err(needs(asked, "elements")),
        ComputerAction::FillForm => action.fill_each(&asked.elements).await,
        ComputerAction::ResizePage => {
            let (width, height) = asked.width.zip(asked.height).ok_or_else(|| needs(asked, "width and height"))?;
            action.watch(None, &[]).await?;
            // The window is the person's, so only this tab's viewport changes.
            let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
            super::emulate::set_viewport(page, format!("{width}x{height}"), metrics).await?;
            page.next_frames(&page.top().await?, 2).await?;
            action.settle().await.map(|()| Report::new(format!("the viewport is {width}x{height}"), json!({})))
        }
        ComputerAction::Wait | ComputerAction::Screenshot | ComputerAction::Zoom => {
            let seconds = asked.duration.ok_or_else(|| needs(asked, "text or duration"))?.clamp(0.0, LONGEST_PAUSE_S);
            action.record.before = Some(page.view(&Action::scope()).await?);
            page.pause(seconds * 1000.0).await.map(|()| Report::new(format!("waited {seconds} s"), json!({})))
        }
    }
}
