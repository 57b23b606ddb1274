// Tells the page an emulated place, without the permission that would also let it ask for the real one.

/** @param {{ latitude: number, longitude: number, accuracy: number } | null} place `null` gives the page its own functions back */
function tellPlace(place) {
  /** @type {any} */
  const geolocation = navigator.geolocation;
  if (!geolocation) return;
  // These lie on the object, in front of the prototype's, so deleting them restores it.
  if (!place) return void ['getCurrentPosition', 'watchPosition'].forEach((name) => delete geolocation[name]);
  const coords = { ...place, altitude: null, altitudeAccuracy: null, heading: null, speed: null };
  /** @param {(position: object) => void} listener */
  const answer = (listener) => setTimeout(() => listener({ coords, timestamp: Date.now() }));
  geolocation.getCurrentPosition = (/** @type {(position: object) => void} */ listener) => void answer(listener);
  geolocation.watchPosition = answer;
}
