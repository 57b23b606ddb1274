//! Whether a host is on the internet, on a private network, or this machine.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::Host;

/// Ordered by nearness, so that the greatest of a name's addresses decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Public,
    Private,
    ThisMachine,
}

impl Reach {
    /// `None` for a name that only the resolver can place. The `url` crate has already undone odd spellings.
    pub fn of_host(host: &Host<&str>) -> Option<Self> {
        let name = match host {
            Host::Ipv4(address) => return Some(of_v4(*address)),
            Host::Ipv6(address) => return Some(of_v6(*address)),
            Host::Domain(name) => format!(".{}", name.trim_end_matches('.')),
        };
        if name.ends_with(".localhost") {
            return Some(Self::ThisMachine);
        }
        [".local", ".localdomain", ".internal", ".home.arpa"]
            .iter()
            .any(|zone| name.ends_with(zone))
            .then_some(Self::Private)
    }

    pub fn of_address(address: IpAddr) -> Self {
        match address {
            IpAddr::V4(address) => of_v4(address),
            IpAddr::V6(address) => of_v6(address),
        }
    }
}

/// 198.18.0.0/15 counts as public: proxies in "fake IP" mode resolve every name into it.
fn of_v4(address: Ipv4Addr) -> Reach {
    match address.octets() {
        [0 | 127, ..] => Reach::ThisMachine,
        [10, ..] | [172, 16..=31, ..] | [192, 168, ..] | [169, 254, ..] => Reach::Private,
        // Carrier-grade NAT and overlay networks; protocol assignments; multicast, reserved and broadcast.
        [100, 64..=127, ..] | [192, 0, 0, _] | [224..=255, ..] => Reach::Private,
        _ => Reach::Public,
    }
}

fn of_v6(address: Ipv6Addr) -> Reach {
    let embedded = |high: u16, low: u16| of_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        // Mapped, compatible (which covers :: and ::1), NAT64 and 6to4 addresses each carry an IPv4 one.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            embedded(high, low)
        }
        [0x2000..=0x3fff, ..] => Reach::Public,
        _ => Reach::Private,
    }
}
