//! What `chrome_emulate` sends for its arguments.

use serde_json::{Value, json};
use tabclaw_protocol::Fault;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::tools::{ColorScheme, Connection, Device, Emulate};

pub type Command = (&'static str, Value);

/// One aspect of a tab. It replaces an earlier setting of the same topic.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub topic: &'static str,
    /// None when it is the browser's own again.
    pub value: Option<String>,
    pub commands: Vec<Command>,
}

pub const VIEWPORT: &str = "viewport";
pub const LOCATION: &str = "location";

const IOS: &str =
    "OS 18_0 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/18.0 Mobile/15E148 Safari/604.1";
const ANDROID: &str =
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";

/// Width, height, density, and the user agent of a mobile device.
fn preset(device: Device) -> Option<(u32, u32, f64, Option<String>)> {
    Some(match device {
        Device::None => return None,
        Device::Iphone => (393, 852, 3.0, Some(format!("Mozilla/5.0 (iPhone; CPU iPhone {IOS}"))),
        Device::Android => (412, 915, 2.625, Some(ANDROID.into())),
        Device::Ipad => (820, 1180, 2.0, Some(format!("Mozilla/5.0 (iPad; CPU {IOS}"))),
        Device::Laptop => (1440, 900, 2.0, None),
    })
}

fn setting(topic: &'static str, value: Option<String>, method: &'static str, params: Value) -> Setting {
    Setting { topic, value, commands: vec![(method, params)] }
}

fn viewport(screen: Option<(u32, u32, f64, bool)>) -> Setting {
    let mut setting = match screen {
        None => setting(VIEWPORT, None, "Emulation.clearDeviceMetricsOverride", json!({})),
        Some((width, height, density, mobile)) => setting(
            VIEWPORT,
            Some(format!("{width}x{height} at {density}x{}", if mobile { ", mobile" } else { "" })),
            "Emulation.setDeviceMetricsOverride",
            json!({ "width": width, "height": height, "deviceScaleFactor": density, "mobile": mobile }),
        ),
    };
    let touch = json!({ "enabled": screen.is_some_and(|(.., mobile)| mobile), "maxTouchPoints": 5 });
    setting.commands.push(("Emulation.setTouchEmulationEnabled", touch));
    setting
}

fn user_agent(text: &str) -> Setting {
    let value = (!text.is_empty()).then(|| cited(text));
    setting("userAgent", value, "Emulation.setUserAgentOverride", json!({ "userAgent": text }))
}

fn color_scheme(scheme: ColorScheme) -> Setting {
    let value = (scheme != ColorScheme::Auto).then(|| scheme.word().to_owned());
    let features = json!([{ "name": "prefers-color-scheme", "value": value.as_deref().unwrap_or_default() }]);
    setting("colorScheme", value, "Emulation.setEmulatedMedia", json!({ "features": features }))
}

fn network(connection: Connection) -> Setting {
    // Milliseconds, then bytes a second down and up.
    let (latency, down, up) = match connection {
        Connection::Normal | Connection::Offline => (0, -1, -1),
        Connection::Slow3g => (2000, 50_000, 50_000),
        Connection::Slow4g => (560, 180_000, 85_000),
        Connection::Fast4g => (165, 1_000_000, 170_000),
    };
    let offline = connection == Connection::Offline;
    let params = json!({ "offline": offline, "latency": latency, "downloadThroughput": down, "uploadThroughput": up });
    let value = (connection != Connection::Normal).then(|| connection.word().into());
    setting("network", value, "Network.emulateNetworkConditions", params)
}

fn processor(rate: u32) -> Setting {
    let value = (rate > 1).then(|| format!("{rate}x"));
    setting("cpuSlowdown", value, "Emulation.setCPUThrottlingRate", json!({ "rate": rate }))
}

fn timezone(zone: &str) -> Setting {
    let value = (!zone.is_empty()).then(|| cited(zone));
    setting("timezone", value, "Emulation.setTimezoneOverride", json!({ "timezoneId": zone }))
}

fn location(place: Option<(f64, f64)>) -> Setting {
    let Some((latitude, longitude)) = place else {
        return setting(LOCATION, None, "Emulation.clearGeolocationOverride", json!({}));
    };
    let params = json!({ "latitude": latitude, "longitude": longitude, "accuracy": 10 });
    setting(LOCATION, Some(format!("{latitude}, {longitude}")), "Emulation.setGeolocationOverride", params)
}

/// The settings to apply, in order.
pub fn plan(asked: &Emulate) -> Result<Vec<Setting>, Fault> {
    let bad = |cause: &str| Err(Fault::bad_arguments(cause, "Correct it and call again"));
    let mut settings = Vec::new();
    if asked.reset {
        settings.extend([viewport(None), user_agent(""), color_scheme(ColorScheme::Auto), network(Connection::Normal)]);
        settings.extend([processor(1), timezone(""), location(None)]);
    }
    settings.extend(asked.timezone.as_deref().map(timezone));
    let device = asked.device.and_then(preset);
    let agent = device.as_ref().and_then(|device| device.3.as_deref());
    let width = asked.width.or(device.as_ref().map(|device| device.0));
    let height = asked.height.or(device.as_ref().map(|device| device.1));
    let density = asked.device_scale_factor.or(device.as_ref().map(|device| device.2)).unwrap_or(1.0);
    match (width, height) {
        _ if !(0.5..=5.0).contains(&density) => return bad("deviceScaleFactor must be from 0.5 to 5"),
        (Some(width), Some(height)) => {
            settings.push(viewport(Some((width, height, density, asked.mobile.unwrap_or(agent.is_some())))));
        }
        (None, None) if asked.mobile != Some(true) && asked.device_scale_factor.is_none() => {
            settings.extend(asked.device.map(|_| viewport(None)));
        }
        _ => return bad("A viewport needs both width and height, or a device"),
    }
    settings.extend(asked.user_agent.as_deref().or(asked.device.map(|_| agent.unwrap_or_default())).map(user_agent));
    settings.extend(asked.color_scheme.map(color_scheme));
    settings.extend(asked.network.map(network));
    settings.extend(asked.cpu_slowdown.map(processor));
    match (asked.latitude, asked.longitude) {
        (None, None) => {}
        (Some(north), Some(east)) if north.abs() <= 90.0 && east.abs() <= 180.0 => {
            settings.push(location(Some((north, east))));
        }
        _ => return bad("A location needs a latitude from -90 to 90 and a longitude from -180 to 180"),
    }
    Ok(settings)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(asked: Value) -> Result<Vec<(&'static str, Option<String>)>, Fault> {
        let settings = plan(&serde_json::from_value(asked).unwrap())?;
        Ok(settings.into_iter().map(|setting| (setting.topic, setting.value)).collect())
    }

    #[test]
    fn an_argument_overrides_the_device_and_reset_covers_every_topic() {
        let all = json!({"device": "iphone", "width": 500, "colorScheme": "dark", "network": "offline",
            "cpuSlowdown": 2, "latitude": 1, "longitude": 2, "timezone": "UTC"});
        let (set, reset) = (values(all).unwrap(), values(json!({"reset": true})).unwrap());
        assert!(set.contains(&(VIEWPORT, Some("500x852 at 3x, mobile".into()))));
        assert!(set.iter().all(|(topic, value)| value.is_some() && reset.contains(&(topic, None))));
    }

    #[test]
    fn half_a_setting_is_refused() {
        let halves = [json!({"width": 500}), json!({"mobile": true}), json!({"latitude": 1})];
        let beyond = [json!({"latitude": 91, "longitude": 0}), json!({"device": "ipad", "deviceScaleFactor": 0})];
        assert!(halves.into_iter().chain(beyond).all(|asked| values(asked).is_err()));
    }
}
