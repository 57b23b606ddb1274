//! All of a page's evidence in one go.

mod bundle;
mod findings;
mod html;
mod parts;
mod report;

use std::path::Path;

pub use bundle::bundle;
use serde_json::{Value, json};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::evidence::{Capture, Pack, Switch};

use self::parts::{Job, OF_A_RELOAD, OF_THE_CAPTURE, OF_THE_LOAD, Part};
use crate::artifacts::kind_of;
use crate::artifacts::manifest::Inventory;
use crate::json::{each_text, items, merge, now_ms, pick, remove, text};
use crate::study::{part, shown_path, usual};
use crate::{Outcome, Study, capture, inspect};

/// The page's load, and the writing of the report.
const OTHER_STEPS: usize = 2;

fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    all.into_iter().for_each(|item| kept.extend((!kept.contains(&item)).then_some(item)));
    kept
}

/// A pack that is being made.
struct Packing<'a> {
    job: Job<'a>,
    step: usize,
    /// The parts' answers, by name.
    answers: Value,
    /// What became of each part.
    parts: Vec<Value>,
    summary: Value,
    /// The names of its files in the profile's folder.
    files: Vec<String>,
    limits: Vec<Value>,
}

pub fn pack(study: &Study, asked: &Pack) -> Outcome<Value> {
    if asked.url.is_none() {
        study.page_url()?;
    }
    study.desk.drain()?;
    let running = study.desk.capture(&study.profile.name);
    let interrupted = running.and_then(|number| study.profile.state().record.capture_mut(number).cloned());
    let number = study.profile.begin_capture(Some(&format!("pack-{}", now_ms())), None)?;
    let capture = study.profile.state().record.capture_mut(number).cloned().unwrap_or_default();
    let (job, empty) = (Job { study, asked, capture }, json!({}));
    let mut packing =
        Packing { job, step: 0, answers: empty.clone(), parts: vec![], summary: empty, files: vec![], limits: vec![] };
    let outcome = study.desk.start_capture(number).and_then(|()| packing.gather());
    let mut restored = Ok(());
    study.desk.tidy(&mut || {
        restored = match &interrupted {
            Some(own) => {
                study.profile.begin_capture(Some(&own.label), None).and_then(|it| study.desk.start_capture(it))
            }
            None => study.desk.stop_capture(),
        }
    });
    outcome.and(restored)?;
    if let Some(own) = interrupted {
        let withheld = if own.revealed.is_some() { ", with credentials withheld" } else { "" };
        packing.limits.push(format!("the capture that was on was paused for the pack, and goes on{withheld}").into());
    }
    packing.finish()
}

impl Packing<'_> {
    fn announce(&mut self, what: &str) {
        let all = [OF_THE_LOAD, OF_THE_CAPTURE, OF_A_RELOAD].into_iter().flatten();
        let total = all.filter(|part| (part.is_wanted)(self.job.asked)).count() + OTHER_STEPS;
        self.step += 1;
        self.job.study.desk.progress(format!("[{}/{total}] {what}", self.step));
    }

    fn gather(&mut self) -> Outcome<()> {
        let Job { study, asked, .. } = self.job;
        self.announce("loading the page");
        if let Some(url) = &asked.url {
            study.call("chrome_navigate", json!({ "url": url }))?;
            study.desk.drain()?;
        }
        // Going to a fragment of the present page loads nothing.
        if !self.job.requests().iter().any(|it| &*it.kind == "Document") {
            capture::switch(study, &Capture { action: Switch::HardReload, ..usual(Capture::params()) })?;
        }
        study.pause(asked.wait_ms)?;
        merge(&mut self.summary, pick(&inspect::page(study)?, "url title"));
        self.make(OF_THE_LOAD)?;
        study.desk.stop_capture()?;
        self.make(OF_THE_CAPTURE)?;
        self.make(OF_A_RELOAD)
    }

    fn make(&mut self, parts: &[Part]) -> Outcome<()> {
        for own in parts {
            if !(own.is_wanted)(self.job.asked) {
                self.parts.push(json!({ "name": own.name, "status": "skipped" }));
                continue;
            }
            self.announce(&html::in_words(own.name).to_lowercase());
            let outcome = (own.make)(&self.job);
            self.take(own.name, own.tool, own.path_field, outcome)?;
        }
        Ok(())
    }

    fn take(&mut self, name: &str, tool: &str, path_field: &str, outcome: Outcome<Value>) -> Outcome<()> {
        let mut answer = part(tool, outcome)?;
        if name == "bundle" && answer["unavailable"] != true {
            for inner in ["console", "storage", "sources"] {
                self.take(inner, "", "", Ok(remove(&mut answer, inner)))?;
            }
            answer = pick(&answer, "file limits");
        }
        let status = if answer["unavailable"] == true { "missing" } else { "present" };
        let mut line = json!({ "name": name, "status": status });
        if status == "missing" {
            merge(&mut line, answer.take());
        }
        if let Value::String(path) = remove(&mut answer, "file") {
            line["file"] = self.name_of(Path::new(&path)).into();
            self.files.push(text(&line["file"]).into());
            self.summary[path_field] = path.into();
        }
        self.limits.extend(items(&remove(&mut answer, "limits")).iter().cloned());
        self.parts.push(line);
        self.answers[name] = answer;
        Ok(())
    }

    fn name_of(&self, path: &Path) -> String {
        let inside = path.strip_prefix(self.job.study.profile.folder.dir()).unwrap_or(path);
        Vec::from_iter(inside.iter().map(|part| part.to_string_lossy())).join("/")
    }

    fn missing(&self) -> Vec<Value> {
        self.parts.iter().filter(|part| part["status"] == "missing").map(|part| part["name"].clone()).collect()
    }

    /// Writes the report, then the pack's own file, then the manifest, which has the hashes of both.
    fn finish(mut self) -> Outcome<Value> {
        self.announce("report and manifest");
        let (study, folder) = (self.job.study, &self.job.study.profile.folder);
        let mut found = findings::of(&self.job, &self.answers);
        merge(&mut self.summary, remove(&mut found, "counts"));
        let (mut inventory, manifest) =
            (Inventory::default(), folder.place(None, "manifests", "-evidence-manifest.json")?);
        inventory.add(study, self.files.clone())?;
        // The pack itself has turned the capture off.
        self.limits.retain(|limit| !text(limit).starts_with("the capture is off"));
        self.limits.extend(items(&remove(&mut found, "limits")).iter().cloned());

        let mut whole = json!({
            "schema": "agent-browser-runtime.security-research-pack-handoff.v1", "profile": study.profile.name,
            "backend": study.desk.backend(), "createdAt": self.job.capture.started_at, "summary": self.summary,
            "parts": self.parts, "files": inventory.files, "manifest": self.name_of(&manifest),
        });
        [found, self.answers.clone(), json!({ "limits": distinct(self.limits.clone()) })]
            .into_iter()
            .for_each(|more| merge(&mut whole, more));
        each_text(&mut whole, &mut |text| study.desk.scrub(text));
        let picture = std::fs::read(text(&self.summary["screenshotPath"])).ok();
        let page = report::page(&whole, picture.as_deref(), self.job.asked.limit as usize);
        let (hashed, file) = (self.files.len(), |path: String| json!({ "file": path }));
        let saved = folder.save(None, "reports", "-report.html", page.as_bytes()).map(|path| shown_path(&path));
        self.take("report", "browser_security_pack", "reportPath", saved.map(file))?;
        let saved = study.save(None, "research-packs", "security-research-pack", &whole);
        self.take("pack", "browser_security_pack", "researchPackPath", saved.map(file))?;

        inventory.add(study, self.files[hashed..].iter().cloned().chain(findings::bodies(&self.job)))?;
        let saved = inventory.write(study, &manifest).map(|()| shown_path(&manifest));
        // A pack without one file is no pack, and the last failure says why.
        if let Some(fault) = saved.as_ref().err().filter(|it| self.files.is_empty() && it.kind == FaultKind::Io) {
            return Err(fault.clone());
        }
        self.take("manifest", "browser_evidence_manifest", "evidenceManifestPath", saved.map(file))?;
        let (missing, kinds) = (self.missing(), distinct(inventory.files.iter().map(|file| kind_of(&file.path))));
        let more = json!({
            "artifactFileCount": inventory.files.len(), "artifactKinds": kinds, "handoffReady": missing.is_empty(),
            "handoffMissing": missing,
        });
        merge(&mut self.summary, more);
        self.limits.extend(inventory.limits.iter().map(|limit| json!(limit)));
        self.parts.iter_mut().for_each(|part| drop(remove(part, "file")));
        Ok(json!({
            "summary": self.summary, "parts": self.parts, "drilldownPlan": whole["drilldownPlan"],
            "limits": distinct(self.limits),
        }))
    }
}
