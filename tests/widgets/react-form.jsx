import { useState } from 'react';
import { createRoot } from 'react-dom/client';
import Select from 'react-select';

const TREES = ['Alder', 'Ash', 'Mountain ash', 'Beech', 'Birch'].map((label) => ({ label, value: label.toLowerCase() }));

function Form() {
  const [order, setOrder] = useState({ name: 'Unnamed', code: '', notes: '', day: '', count: '1', soil: 'clay', staked: false, tree: '' });
  const set = (key, value) => setOrder((old) => ({ ...old, [key]: value }));
  const bind = (key, tidy = (text) => text) => ({ value: order[key], onChange: (event) => set(key, tidy(event.target.value)) });
  const send = (event) => {
    event.preventDefault();
    report(JSON.stringify(order));
  };
  return (
    <form onSubmit={send} style={{ display: 'grid', gap: 8, width: 360 }}>
      <label>Name <input {...bind('name')} /></label>
      <label>Plot code <input {...bind('code', (text) => text.toUpperCase())} /></label>
      <label>Notes <textarea {...bind('notes')} /></label>
      <label>Planting day <input type="date" {...bind('day')} /></label>
      <label>Count <input type="range" max="20" {...bind('count')} /></label>
      <label>Soil <select {...bind('soil')}><option value="clay">Clay</option><option value="sand">Sandy loam</option></select></label>
      <label><input type="checkbox" checked={order.staked} onChange={(event) => set('staked', event.target.checked)} /> Staked</label>
      <label>Nursery <input value="Fixed" onChange={() => {}} /></label>
      <Select aria-label="Species" options={TREES} menuPortalTarget={document.body} onChange={(tree) => set('tree', tree.value)} />
      <button>Order trees</button>
    </form>
  );
}

createRoot(document.getElementById('app')).render(<Form />);
