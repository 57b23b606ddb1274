//! A browser that somebody else started with a debugging port. It has no extension, so the driver runs in the hub.

use std::sync::Arc;

use tabclaw_direct::{Connection, Endpoint, Settings};
use tabclaw_link::Caller;
use tabclaw_protocol::{Fault, FaultKind};

use crate::Hub;
use crate::browser::{Browser, Link};

pub fn endpoint(caller: &Caller) -> Result<Endpoint, Fault> {
    let missing = || Fault::bad_arguments("No browser to adopt was named", "Pass `--cdp URL` in place of `--browser`");
    Endpoint::local(caller.cdp.as_deref().ok_or_else(missing)?)
}

/// Drives the browser until it closes or nobody uses it. It is left running.
pub fn start(hub: &Arc<Hub>, browser: &Arc<Browser>, endpoint: Endpoint, has_one_page: bool) {
    let (hub, browser) = (hub.clone(), browser.clone());
    let (home, ticket, file) = (hub.home.clone(), browser.ticket.clone(), tabclaw_installer::extension::text_of);
    tokio::spawn(async move {
        let driving = tabclaw_direct::start(Settings { endpoint, home, ticket, file, has_one_page });
        let setting_up = async {
            let _ = browser.link.subscribe().wait_for(|link| matches!(link, Link::Up(_))).await;
            browser.finish_set_up();
            browser.ending.cancelled().await;
        };
        let outcome = tokio::select! {
            outcome = driving => outcome,
            () = setting_up => Ok(()),
            () = hub.stopping.cancelled() => Ok(()),
        };
        browser.ending.cancel();
        hub.browsers.remove(&browser);
        hub.sessions_changed.notify_one();
        let closed =
            Fault::new(FaultKind::NoBrowser, "The adopted browser has closed", "Start it again, and call again");
        browser.link.send_replace(Link::Gone(outcome.err().unwrap_or(closed)));
    });
}

/// A connection of its own, until it is closed.
pub async fn dial(caller: &Caller) -> Result<Arc<Connection>, Fault> {
    let (connection, carry) = endpoint(caller)?.open(drop).await?;
    tokio::spawn(carry);
    Ok(connection)
}
