//! Arguments of the tool that runs flows.

use serde_json::{Map, Value};

arguments! {
    pub struct RunFlow {
        /// The flow's file, in a folder that uploads may come from. Beside `flow`, only a name for messages.
        path: Option<String> [everyday],
        /// The flow itself, as YAML.
        flow: Option<String> [everyday],
        /// Values for its parameters.
        params: Map<String, Value> [everyday],
        /// Only check the flow.
        check: bool,
    }
}
