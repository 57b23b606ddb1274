//! Changes to policy.toml. They keep the person's comments and order.

use tabclaw_link::HostPattern;
use tabclaw_protocol::Fault;
use tabclaw_protocol::consent::{Grant, Mode};
use toml_edit::{DocumentMut, Item, Table, TableLike, value};

use super::{Access, Approvals, PolicyFile, Switch, VERSION};

#[derive(Clone, Debug)]
pub enum Change {
    Access(HostPattern, Access),
    /// Gives or takes a grant other than that of a site itself. History and bookmarks have no site.
    Grant(Option<HostPattern>, Grant, bool),
    Approvals(HostPattern, Approvals),
    /// Removes all that is stored about a site.
    Forget(HostPattern),
    Mode(Mode),
}

impl PolicyFile {
    pub fn new(home: &tabclaw_link::Home) -> Self {
        Self(tabclaw_link::typed_file::TypedFile::new(home))
    }

    pub fn apply(&self, changes: &[Change]) -> Result<(), Fault> {
        self.change(|text| {
            let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
            document.entry("version").or_insert(value(i64::from(VERSION)));
            changes.iter().try_for_each(|change| apply(&mut document, change)).ok_or("its sites are not tables")?;
            Ok(document.to_string())
        })
    }
}

fn apply(document: &mut DocumentMut, change: &Change) -> Option<()> {
    match change {
        Change::Access(pattern, access) => set(site(document, pattern)?, "access", access.word()),
        Change::Approvals(pattern, level) => set(site(document, pattern)?, "approvals", level.word()),
        Change::Grant(pattern, grant, is_given) => {
            let table = match pattern {
                Some(pattern) => site(document, pattern)?,
                None => document.as_table_mut(),
            };
            set(table, serde_json::json!(grant).as_str()?, *is_given);
        }
        Change::Forget(pattern) => {
            let sites = sites(document)?;
            sites.remove(&key_of(sites, pattern));
        }
        Change::Mode(mode) => {
            let switch = match mode {
                Mode::On => Switch::On,
                Mode::Paused => Switch::Paused,
                Mode::Disabled => Switch::Disabled,
            };
            set(document.as_table_mut(), "mode", switch.word());
        }
    }
    Some(())
}

fn set(table: &mut dyn TableLike, key: &str, new: impl Into<toml_edit::Value>) {
    let (slot, mut new) = (table.entry(key).or_insert(Item::None), new.into());
    slot.as_value().inspect(|old| *new.decor_mut() = old.decor().clone());
    *slot = value(new);
}

fn sites(document: &mut DocumentMut) -> Option<&mut dyn TableLike> {
    let mut unheaded = Table::new();
    unheaded.set_implicit(true);
    document.entry("sites").or_insert(Item::Table(unheaded)).as_table_like_mut()
}

/// The site's key as the person spelled it.
fn key_of(sites: &dyn TableLike, pattern: &HostPattern) -> String {
    let spelled = sites.iter().map(|(key, _)| key).find(|key| key.parse().as_ref() == Ok(pattern));
    spelled.map_or_else(|| pattern.to_string(), Into::into)
}

fn site<'a>(document: &'a mut DocumentMut, pattern: &HostPattern) -> Option<&'a mut dyn TableLike> {
    let sites = sites(document)?;
    let key = key_of(sites, pattern);
    if !sites.contains_key(&key) {
        sites.insert(&key, Item::Table(Table::new()));
    }
    sites.get_mut(&key)?.as_table_like_mut()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tabclaw_link::Home;

    use super::*;

    #[test]
    fn a_change_keeps_comments_and_never_overwrites_a_damaged_file() {
        let scratch = tempfile::tempdir().unwrap();
        let file = PolicyFile::new(&Home::at(scratch.path()).unwrap());
        let pattern = |text: &str| text.parse::<HostPattern>().unwrap();
        fs::write(file.path(), "\u{feff}# mine\r\n[sites.\"A.test\"]\r\naccess = \"allow\" # why\r\n").unwrap();
        let changes = [
            Change::Access(pattern("a.test"), Access::Deny),
            Change::Grant(Some(pattern("b.test")), Grant::Script, true),
            Change::Grant(None, Grant::History, true),
            Change::Mode(Mode::Paused),
        ];
        file.apply(&changes).unwrap();
        let text = fs::read_to_string(file.path()).unwrap();
        assert!(text.contains("# mine") && text.contains("access = \"deny\" # why"), "{text}");
        file.apply(&[Change::Forget(pattern("a.test"))]).unwrap();
        let data = file.current().unwrap().data();
        assert_eq!((&data["sites"][0]["site"], &data["sites"][0]["script"]), (&"b.test".into(), &true.into()));
        assert_eq!((&data["mode"], &data["history"]), (&"paused".into(), &true.into()));

        fs::write(file.path(), "\nmode = \"sleepy\"").unwrap();
        assert!(file.apply(&changes).unwrap_err().cause.contains("policy.toml: line 2"));
        assert_eq!(fs::read_to_string(file.path()).unwrap(), "\nmode = \"sleepy\"");
    }
}
