//! The tools that live in the runtime and are made of the hub's.

use tabclaw_claw::{Claw, WithPageIds};
use tabclaw_link::Home;
use tabclaw_link::toolset::Toolset;
use tabclaw_protocol::Fault;
use tabclaw_recipes::Recipes;

/// Also gives what was wrong with the files that they come from.
pub fn load(home: &Home) -> (Vec<Box<dyn Toolset>>, Vec<Fault>) {
    let recipes = Recipes::load(home);
    let problems = recipes.problems().to_vec();
    // Of two tools with one name the first counts, so a user's recipe can take the place of one of Claw Agent's.
    (vec![Box::new(WithPageIds(recipes)), Box::new(Claw)], problems)
}
