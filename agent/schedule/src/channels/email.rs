//! Email, as plain text over SMTP.

use std::error::Error;

use lettre::message::header::ContentType;
use lettre::{SmtpTransport, Transport};

use super::{Channel, Failure, Message, SEND_TIME, fitted};

pub(super) async fn send(channel: &Channel, message: &Message) -> Result<(), Failure> {
    let (channel, message) = (channel.clone(), message.clone());
    let sending = tokio::task::spawn_blocking(move || submit(&channel, &message).map_err(|error| error.to_string()));
    sending.await.unwrap_or_else(|error| Err(error.to_string())).map_err(|why| fitted(&why, 300, |_| None).into())
}

fn submit(channel: &Channel, message: &Message) -> Result<(), Box<dyn Error>> {
    let subject = fitted(&message.title, 150, |letter| (letter == '\n').then_some(" "));
    let mut mail = lettre::Message::builder().from(channel.text("from").parse()?).subject(subject).message_id(None);
    for recipient in channel.list("to") {
        mail = mail.to(recipient.parse()?);
    }
    let mail = mail.header(ContentType::TEXT_PLAIN).body(message.text.clone())?;
    let (host, port) = (channel.text("host"), channel.text("port"));
    let mut server = match (channel.text("security"), port) {
        ("none", _) => SmtpTransport::builder_dangerous(host),
        ("tls", _) | ("", "465") => SmtpTransport::relay(host)?,
        _ => SmtpTransport::starttls_relay(host)?,
    };
    if !port.is_empty() {
        server = server.port(port.parse()?);
    }
    if !channel.text("password").is_empty() {
        let sender = mail.envelope().from().map(ToString::to_string);
        let user = channel.list("user").first().cloned().or(sender).unwrap_or_default();
        server = server.credentials((user, channel.text("password").to_owned()).into());
    }
    server.timeout(Some(SEND_TIME)).build().send(&mail)?;
    Ok(())
}
