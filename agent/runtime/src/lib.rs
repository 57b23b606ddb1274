//! The agent behind `tabclaw run`.
