//! Site helpers as data. A recipe gives a general operation a tool's name, and a site's selectors and words.
//!
//! The operations know no site. They see the page through `chrome_structure`, and act through the hub's own tools.

mod catalogue;
mod file;
mod operation;
mod operations;
mod recipe;
mod visit;
mod words;

use serde_json::Value;
use tabclaw_link::Home;
use tabclaw_link::toolset::{Calling, Offer, Tools, Toolset};
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};

use recipe::Recipe;

pub struct Recipes {
    recipes: Vec<Recipe>,
    problems: Vec<Fault>,
}

impl Recipes {
    /// The built-in recipes, and those in the home folder's `recipes`. A broken one is left out.
    pub fn load(home: &Home) -> Self {
        let (recipes, problems) = catalogue::load(&home.dir().join("recipes"));
        Self { recipes, problems }
    }

    /// One for each file that could not be used.
    pub fn problems(&self) -> &[Fault] {
        &self.problems
    }
}

impl Toolset for Recipes {
    fn offers(&self) -> Vec<Offer> {
        self.recipes.iter().map(Recipe::offer).collect()
    }

    fn call<'a>(&'a self, name: &'a str, arguments: Value, tools: &'a dyn Tools) -> Calling<'a> {
        Box::pin(async move {
            match self.recipes.iter().find(|recipe| recipe.name == name) {
                Some(recipe) => recipe.run(arguments, tools).await,
                None => {
                    Fault::new(FaultKind::UnknownTool, format!("There is no recipe {}", cited(name)), "Check its name")
                        .into()
                }
            }
        })
    }
}
