//! `chrome_record_person`: follows the person from a tab into those that its page opens, and back.

use std::rc::Rc;

use serde_json::json;
use tabclaw_driver::Outcome;
use tabclaw_driver::tools::demonstration::{Ending, watch_person};
use tabclaw_engine::words::counted;
use tabclaw_protocol::tools::Demonstrate;
use tabclaw_protocol::{Fault, Reply};

use crate::jobs::Running;
use crate::{chrome, handoff, tabs};

pub async fn record(running: &Rc<Running>, asked: &Demonstrate) -> Outcome<Reply> {
    handoff::check_window()?;
    let until = chrome::now() + f64::from(asked.timeout_ms);
    let mut open = vec![running.tab().ok_or_else(Fault::no_tab)?];
    let ending = loop {
        let Some(&tab) = open.last() else { break Ok("the tab was closed") };
        let watched = async {
            let page = running.page(tab).await?;
            tabs::bring_forward(tab).await?;
            watch_person(&page, until).await
        };
        match watched.await {
            Ok(Ending::Stopped) => break Ok("the person pressed Stop"),
            Ok(Ending::TimedOut) => break Ok("the time ran out"),
            Ok(Ending::Opened(new)) => open.push(new),
            Ok(Ending::Closed) => drop(open.pop()),
            Err(fault) => break Err(fault),
        }
    };
    let moves = running.moves();
    let why = ending.clone().map_or_else(|fault| fault.to_string(), str::to_owned);
    let reply = Reply::new(format!("recorded {}; {why}", counted(moves.len(), "input")), json!({ "moves": moves }));
    Ok(Reply { fault: ending.err(), ..reply })
}
