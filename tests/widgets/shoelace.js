import '@shoelace-style/shoelace/dist/components/button/button.js';
import '@shoelace-style/shoelace/dist/components/checkbox/checkbox.js';
import '@shoelace-style/shoelace/dist/components/dialog/dialog.js';
import '@shoelace-style/shoelace/dist/components/input/input.js';
import '@shoelace-style/shoelace/dist/components/option/option.js';
import '@shoelace-style/shoelace/dist/components/radio-group/radio-group.js';
import '@shoelace-style/shoelace/dist/components/radio/radio.js';
import '@shoelace-style/shoelace/dist/components/select/select.js';
import '@shoelace-style/shoelace/dist/components/switch/switch.js';
import theme from '@shoelace-style/shoelace/dist/themes/light.css';

document.head.append(Object.assign(document.createElement('style'), { textContent: theme }));
document.getElementById('app').innerHTML = `<form style="display: grid; gap: 12px; width: 360px">
  <sl-input name="pet" label="Pet name"></sl-input>
  <sl-select name="kind" label="Kind"><sl-option value="cat">Cat</sl-option><sl-option value="hare">Mountain hare</sl-option></sl-select>
  <sl-checkbox name="chipped">Has a chip</sl-checkbox>
  <sl-switch name="remind" checked>Reminders</sl-switch>
  <sl-radio-group name="slot" label="Slot" value="am"><sl-radio value="am">Morning</sl-radio><sl-radio value="pm">Afternoon</sl-radio></sl-radio-group>
  <sl-button type="submit">Book visit</sl-button>
</form>
<sl-dialog label="Book this visit?"><sl-button slot="footer">Yes, book it</sl-button></sl-dialog>`;

const [form, dialog] = document.getElementById('app').children;
form.addEventListener('submit', (event) => {
  event.preventDefault();
  dialog.show();
});
dialog.firstChild.addEventListener('click', () => report(new URLSearchParams(new FormData(form))));
