//! A list of files with their hashes, by which a later change shows.

use std::fs::File;
use std::io;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tabclaw_protocol::FaultKind;
use tabclaw_protocol::evidence::Manifest;
use tabclaw_protocol::text::cited;

use super::newest_first;
use crate::json::{iso, merge, ms_of, now_iso};
use crate::store::folder::unreadable;
use crate::store::record;
use crate::study::shown_path;
use crate::{Outcome, Study};

const MOST_IN_REPLY: usize = 50;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hashed {
    pub path: String,
    pub bytes: u64,
    modified_at: String,
    pub sha256: String,
}

impl Hashed {
    /// `bytes` is what was hashed, so the start of a journal that has grown since can still be checked.
    pub fn of(path: &Path, name: String) -> io::Result<Self> {
        let (mut file, mut hash) = (File::open(path)?, Sha256::new());
        let (modified, bytes) = (file.metadata()?.modified()?, io::copy(&mut file, &mut hash)?);
        Ok(Self { path: name, bytes, modified_at: iso(ms_of(modified)), sha256: format!("{:x}", hash.finalize()) })
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inventory {
    pub files: Vec<Hashed>,
    explicit_artifacts: Vec<Value>,
    pub limits: Vec<String>,
}

impl Inventory {
    /// Hashes the files that have these names in the profile's folder.
    pub fn add(&mut self, study: &Study, names: impl IntoIterator<Item = String>) -> Outcome<()> {
        let folder = &study.profile.folder;
        for name in names {
            // A cancellation ends the work here.
            study.pause(0)?;
            let hash = |path: &Path| Hashed::of(path, name.clone()).map_err(|error| unreadable(path, error));
            match folder.find(&name).and_then(|path| hash(&path)) {
                Ok(file) => self.files.push(file),
                Err(fault) => self.limits.push(format!("{} is left out: {}", cited(&name), fault.cause)),
            }
        }
        Ok(())
    }

    pub fn write(&self, study: &Study, path: &Path) -> Outcome<()> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            head: Value,
            #[serde(flatten)]
            inventory: &'a Inventory,
        }
        let head = json!({
            "version": record::VERSION, "schema": "agent-browser-runtime.evidence-manifest.v1",
            "profile": study.profile.name, "createdAt": now_iso(),
        });
        let whole = Whole { head, inventory: self };
        study.profile.folder.write(path, |out| Ok(serde_json::to_writer_pretty(out, &whole)?)).map(drop)
    }
}

pub fn manifest(study: &Study, asked: &Manifest) -> Outcome<Value> {
    let (mut inventory, folder) =
        (Inventory { limits: study.journals()?, ..Default::default() }, &study.profile.folder);
    let path = folder.place(asked.path.as_deref(), "manifests", "-evidence-manifest.json")?;
    for given in &asked.artifact_paths {
        let mut item = json!({ "path": given, "exists": false });
        match folder.find(given) {
            Ok(path) => {
                item["exists"] = true.into();
                merge(&mut item, json!(Hashed::of(&path, given.clone()).map_err(|error| unreadable(&path, error))?));
            }
            Err(fault) if fault.kind == FaultKind::NotFound => {}
            Err(fault) => return Err(fault),
        }
        inventory.explicit_artifacts.push(item);
    }
    let names = newest_first(folder).into_iter().map(|entry| entry.name);
    inventory.add(study, names.filter(|name| name != record::FILE && folder.dir().join(name) != path))?;
    inventory.limits.push(format!("{} is left out, since calls rewrite it", record::FILE));
    inventory.limits.push("a journal may grow afterwards; its hash is of as many first bytes as are listed".into());
    inventory.write(study, &path)?;
    let Inventory { files, explicit_artifacts, mut limits } = inventory;
    limits.extend(
        (files.len() > MOST_IN_REPLY).then(|| format!("these are the newest {MOST_IN_REPLY}; the file has all")),
    );
    let missing = explicit_artifacts.iter().filter(|it| it["exists"] == false).count();
    Ok(json!({
        "manifestPath": shown_path(&path), "fileCount": files.len(), "missingCount": missing,
        "totalBytes": files.iter().map(|file| file.bytes).sum::<u64>(), "explicitArtifacts": explicit_artifacts,
        "files": files[..files.len().min(MOST_IN_REPLY)], "limits": limits,
    }))
}
