//! `chrome_upload_file` and `chrome_insert_media`.

use serde_json::{Value, json};
use tabclaw_engine::line::Line;
use tabclaw_engine::words::counted;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{InsertMedia, Upload};
use tabclaw_protocol::trail::{Input, Move};
use tabclaw_protocol::{Blob, Fault, FaultKind, Reply};

use super::pointer::Press;
use super::undo::Undoable;
use crate::action::Action;
use crate::effects::Report;
use crate::target::Target;
use crate::world::World;
use crate::{Happening, Outcome, Page};

fn bytes_of(files: &[Blob]) -> Value {
    files.iter().map(|file| json!({ "name": file.name, "mime": file.mime, "base64": file.base64 })).collect()
}

impl Action<'_> {
    async fn give_to_input(&mut self, world: &World, id: u32, files: &[Blob]) -> Outcome<()> {
        let page = self.page;
        page.call::<()>(world, "checkFileInput", json!({ "id": id, "count": files.len() })).await?;
        self.watch(None, &[world]).await?;
        // Chrome's own way gives trusted events, but only to an extension that may read file URLs.
        let paths: Option<Vec<&String>> =
            files.iter().map(|file| file.path.as_ref().filter(|path| path.ends_with(&file.name))).collect();
        if let Some(paths) = paths {
            let params = json!({ "files": paths, "objectId": page.object_of(world, id).await? });
            match page.send(world.session.as_deref(), "DOM.setFileInputFiles", params).await {
                Err(fault) if fault.kind == FaultKind::Browser => {}
                other => return other.map(drop),
            }
        }
        page.call(world, "setFiles", json!({ "id": id, "files": bytes_of(files) })).await
    }

    /// True if the page took the files.
    async fn offer(&mut self, target: &Target, files: &[Blob], paste: bool) -> Outcome<bool> {
        self.watch(Some(&target.line), &[&target.world]).await?;
        self.page
            .call(&target.world, "offerFiles", json!({ "id": target.id(), "files": bytes_of(files), "paste": paste }))
            .await
    }

    /// Clicks, and gives the files to whichever input the page then asks them for. False if it asks for none.
    async fn give_through_chooser(&mut self, target: &Target, files: &[Blob]) -> Outcome<bool> {
        let page = self.page;
        self.press(target.clone().into(), Press::CLICK).await?;
        let chooser = || {
            page.tab.memory().happenings_since(self.record.tick).into_iter().find_map(|happening| match happening {
                Happening::FileChooser { frame, node } => Some((frame, node)),
                _ => None,
            })
        };
        page.wait_until(300.0, |_| chooser().is_some()).await?;
        let Some((frame, node)) = chooser() else { return Ok(false) };
        let world = self.record.watched.iter().find(|world| world.frame == frame).unwrap_or(&target.world).clone();
        self.give_to_input(&world, page.adopt(&world, node).await?, files).await.map(|()| true)
    }

    async fn upload(&mut self, target: Option<Target>, files: &[Blob]) -> Outcome<&'static str> {
        let page = self.page;
        let world = match &target {
            Some(target) => target.world.clone(),
            None => page.top().await?,
        };
        let inputs: Vec<u32> =
            page.call(&world, "fileInputs", json!({ "id": target.as_ref().map(Target::id) })).await?;
        let target = match (&inputs[..], target) {
            ([only], _) => return self.give_to_input(&world, *only, files).await.map(|()| "the file input"),
            (_, Some(target)) => page.aim(target, true).await?.target,
            (inputs, None) => {
                let cause = format!("The page has {}", counted(inputs.len(), "file input"));
                return Err(Fault::bad_arguments(
                    cause,
                    "Pass the index of the input, button or drop zone that takes the file",
                ));
            }
        };
        // A page may take drops anywhere, so a button is asked first which input it stands for.
        let is_button = target.line.is_interactive();
        if is_button && self.give_through_chooser(&target, files).await? {
            return Ok("its file chooser");
        }
        if !matches!(target.line.tag.as_str(), "button" | "a") && self.offer(&target, files, false).await? {
            return Ok("a drop");
        }
        if !is_button && self.give_through_chooser(&target, files).await? {
            return Ok("its file chooser");
        }
        let cause = format!("{} was clicked, and neither asked for a file nor took one dropped on it", target.title());
        Err(Fault::new(FaultKind::Unusable, cause, "Pass the index of the control that opens the file chooser"))
    }

    async fn say_given(&mut self, files: &[Blob], how: &str) -> Outcome<Report> {
        let names: Vec<&String> = files.iter().map(|file| &file.name).collect();
        let said =
            format!("gave {} through {how}", names.iter().map(|name| cited(name)).collect::<Vec<_>>().join(", "));
        self.record.undo = vec![Undoable::Never("an upload".into())];
        self.settle().await?;
        Ok(Report::new(said, json!({ "files": names })))
    }

    async fn insert(&mut self, target: Target, files: &[Blob]) -> Outcome<Report> {
        let page = self.page;
        let target = page.aim(target, true).await?.target;
        page.call::<bool>(&target.world, "focusField", json!({ "id": target.id(), "select": "end" })).await?;
        page.next_frames(&target.world, 1).await?;
        for (paste, how) in [(true, "a paste"), (false, "a drop")] {
            let is_taken = self.offer(&target, files, paste).await?;
            self.settle_lingering(if is_taken { 0.0 } else { 200.0 }).await?;
            // An editor may take a paste without cancelling the event.
            if is_taken || self.record.has_effect {
                return self.say_given(files, how).await;
            }
        }
        let cause = format!("{} took the file neither pasted nor dropped", target.title());
        Err(Fault::new(FaultKind::NotKept, cause, "Use chrome_upload_file on the editor's attach button"))
    }
}

pub async fn upload_file(page: &Page, asked: &Upload, files: &[Blob]) -> Outcome<Reply> {
    let target = page.target_if_named(asked.index, asked.selector.as_deref()).await?;
    let mut action = Action::new(page, None);
    let noting = action.begin_move(target.as_ref().map(|target| &target.line)).await;
    let done = match action.upload(target, files).await {
        Ok(how) => action.say_given(files, how).await,
        Err(fault) => Err(fault),
    };
    let paths: Vec<&str> = files.iter().filter_map(|file| file.path.as_deref()).collect();
    action.end_move(noting, Move::of(Input::Upload, paths.join("\n")), &done).await;
    action.conclude(done, false).await
}

pub async fn insert_media(page: &Page, asked: &InsertMedia, files: &[Blob]) -> Outcome<Reply> {
    let target = match page.target_if_named(asked.index, asked.selector.as_deref()).await? {
        Some(target) => target,
        None => editor(page).await?,
    };
    let mut action = Action::new(page, None);
    let done = action.insert(target, files).await;
    action.conclude(done, false).await
}

/// The editor that has the focus, or else the only one.
pub(super) async fn editor(page: &Page) -> Outcome<Target> {
    let lines = page.view(&Action::scope()).await?.lines;
    let editors: Vec<&Line> =
        lines.iter().filter(|line| line.takes_text() && line.tag != "input" && !line.behind_modal).collect();
    match (editors.iter().find(|line| line.focused), &editors[..]) {
        (Some(line), _) | (None, [line]) => page.target_from(line).await,
        _ => Err(Fault::bad_arguments(
            format!("The page shows {}", counted(editors.len(), "editor")),
            "Pass the index of the one to use",
        )),
    }
}
