//! Both deciders against stand-in servers on loopback.
