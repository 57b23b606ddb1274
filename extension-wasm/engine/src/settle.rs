//! Decides whether what an action caused is over. It waits for that, and never for the page as a whole to go quiet.

use serde::Deserialize;

/// The longest wait unless the caller says otherwise.
pub const DEFAULT_LIMIT_MS: f64 = 5000.0;
/// A longer timer is a toast's expiry or a time-out, rather than a debounce.
const LONGEST_DEBOUNCE_MS: f64 = 1000.0;
/// While the page says that it is busy, or has shown nothing yet, slower timers are waited for too.
const LONGEST_PROMISED_MS: f64 = 3000.0;
/// A timer that has re-armed itself more often than this is polling or ticking.
const MOST_HOPS: u32 = 4;
/// Timers this quick drive animations.
const ANIMATION_STEP_MS: f64 = 60.0;
const LONGEST_SCRIPTED_ANIMATION_MS: f64 = 1000.0;
const LONGEST_TRANSITION_MS: f64 = 2000.0;
/// How long a message on a WebSocket is given for its answer.
const SOCKET_ANSWER_MS: f64 = 600.0;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Timer {
    pub due_ms: f64,
    pub delay_ms: f64,
    /// How many timers lie between the action and this one, itself included.
    pub depth: u32,
    pub repeats: bool,
}

/// What the page script saw in one document since it was last asked.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Probe {
    pub timers: Vec<Timer>,
    /// The depth of each animation-frame callback that the action has pending.
    pub frames: Vec<u32>,
    /// How many response bodies the page is still reading.
    pub reading: usize,
    pub ambient_requests: Vec<String>,
    /// Addresses that the page wanted to open in new tabs.
    pub opened: Vec<String>,
    pub mutations: u32,
    pub scrolled: bool,
    pub animating_ms: f64,
    pub busy: bool,
}

impl Probe {
    pub fn merge(&mut self, other: Self) {
        self.timers.extend(other.timers);
        self.frames.extend(other.frames);
        self.ambient_requests.extend(other.ambient_requests);
        self.opened.extend(other.opened);
        self.reading += other.reading;
        self.mutations += other.mutations;
        self.scrolled |= other.scrolled;
        self.animating_ms = self.animating_ms.max(other.animating_ms);
        self.busy |= other.busy;
    }
}

#[derive(Debug, Default)]
pub struct Activity {
    pub probe: Probe,
    pub elapsed_ms: f64,
    pub limit_ms: f64,
    /// Something has been seen to follow from the action.
    pub has_effect: bool,
    pub pending_requests: usize,
    /// How long ago the page sent a socket message that is still unanswered.
    pub unanswered_ms: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Settled,
    /// Look again after this many frames.
    Frames(u32),
    /// Look again after this time, or when the network has news.
    Wait(f64),
    StillLoading,
}

pub fn judge(activity: &Activity) -> Verdict {
    let Activity { probe, elapsed_ms, .. } = activity;
    let left_ms = activity.limit_ms - elapsed_ms;
    let is_promised = probe.busy || !activity.has_effect;
    let longest = if is_promised { LONGEST_PROMISED_MS } else { LONGEST_DEBOUNCE_MS };
    let is_young = *elapsed_ms < LONGEST_SCRIPTED_ANIMATION_MS;
    let is_animating = is_young && probe.mutations > 0;
    let awaited = probe.timers.iter().filter(|timer| match timer {
        Timer { repeats: true, .. } if probe.busy => timer.delay_ms <= longest,
        Timer { repeats: true, .. } => timer.delay_ms <= ANIMATION_STEP_MS && (is_animating || timer.due_ms > 0.0),
        _ if timer.depth > MOST_HOPS => probe.busy || (is_animating && timer.delay_ms <= ANIMATION_STEP_MS),
        _ => timer.delay_ms <= longest,
    });
    let due_ms = awaited.map(|timer| if timer.repeats { timer.delay_ms } else { timer.due_ms }).reduce(f64::min);
    let transition_ms =
        (probe.animating_ms > 0.0 && probe.animating_ms < LONGEST_TRANSITION_MS).then_some(probe.animating_ms);
    let socket_ms = activity.unanswered_ms.map(|waited| SOCKET_ANSWER_MS - waited).filter(|left| *left > 0.0);
    // A sign of work with no timer or request behind it: a worker, a database, or a script that began earlier.
    let promise_ms = (probe.busy && *elapsed_ms < LONGEST_PROMISED_MS).then_some(50.0);
    let request_ms = if probe.reading > 0 { Some(20.0) } else { (activity.pending_requests > 0).then_some(left_ms) };
    let wait_ms = [due_ms, transition_ms, socket_ms, promise_ms, request_ms].into_iter().flatten().reduce(f64::min);

    let needs_frame = probe.frames.iter().any(|depth| *depth <= MOST_HOPS || is_animating);
    match wait_ms {
        _ if left_ms <= 0.0 && (request_ms.is_some() || probe.busy) => Verdict::StillLoading,
        _ if left_ms <= 0.0 => Verdict::Settled,
        // Scroll events and observers are delivered with the next frame.
        _ if needs_frame || (probe.scrolled && is_young) => Verdict::Frames(1),
        Some(ms) => Verdict::Wait(ms.clamp(0.0, left_ms)),
        None if probe.busy => Verdict::StillLoading,
        None => Verdict::Settled,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(elapsed_ms: f64, probe: Probe) -> Activity {
        Activity { probe, elapsed_ms, limit_ms: DEFAULT_LIMIT_MS, has_effect: true, ..Activity::default() }
    }

    fn timer(delay_ms: f64, depth: u32) -> Probe {
        Probe { timers: vec![Timer { due_ms: delay_ms, delay_ms, depth, repeats: false }], ..Probe::default() }
    }

    #[test]
    fn an_action_that_left_nothing_pending_is_over_at_once() {
        assert_eq!(judge(&after(1.0, Probe { mutations: 3, ..Probe::default() })), Verdict::Settled);
    }

    #[test]
    fn a_debounce_is_waited_for_but_not_a_toast_expiry_or_a_poll() {
        assert_eq!(judge(&after(1.0, timer(300.0, 1))), Verdict::Wait(300.0));
        assert_eq!(judge(&after(1.0, timer(2500.0, 1))), Verdict::Settled);
        assert_eq!(judge(&after(900.0, timer(200.0, 5))), Verdict::Settled);
    }

    #[test]
    fn a_slow_timer_is_waited_for_while_the_page_says_it_is_busy() {
        assert!(matches!(judge(&after(1.0, Probe { busy: true, ..timer(2500.0, 1) })), Verdict::Wait(_)));
    }

    #[test]
    fn an_endless_animation_is_given_up_on() {
        let running = || Probe { frames: vec![40], mutations: 1, ..Probe::default() };
        assert_eq!(judge(&after(600.0, running())), Verdict::Frames(1));
        assert_eq!(judge(&after(1100.0, running())), Verdict::Settled);
    }

    #[test]
    fn a_request_that_outlasts_the_limit_is_reported() {
        let waiting = |elapsed_ms| Activity { pending_requests: 1, ..after(elapsed_ms, Probe::default()) };
        assert_eq!(judge(&waiting(1000.0)), Verdict::Wait(4000.0));
        assert_eq!(judge(&waiting(5000.0)), Verdict::StillLoading);
    }
}
