// What the page script and the handoff overlay share, in the extension's isolated world.

/** The fields that a secret or the person's typing went into, each with its text. */
declare var tabclawPrivate: Map<Element, string> | undefined;
/** The element that the agent has named as needing the person. */
declare var tabclawSpotlight: Element | undefined;
