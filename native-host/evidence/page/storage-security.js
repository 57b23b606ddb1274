// What a document itself knows of how it was delivered.

function readSecurity() {
  const metas = [...document.querySelectorAll('meta')].filter(
    (meta) => meta.httpEquiv.toLowerCase() === 'content-security-policy' || meta.name.toLowerCase() === 'referrer',
  );
  const [load] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  return {
    origin: location.origin,
    isSecureContext,
    crossOriginIsolated,
    protocol: load?.nextHopProtocol,
    metaPolicies: metas.map((meta) => ({ name: (meta.httpEquiv || meta.name).toLowerCase(), value: meta.content })),
    loaded: [load, ...performance.getEntriesByType('resource')].flatMap((entry) => entry?.name ?? []),
  };
}
