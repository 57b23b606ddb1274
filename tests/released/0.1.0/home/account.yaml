version: 1
name: account
match: exact
params:
  town: Oslo
---
- openUrl: http://shop.localhost/account
- fill: { text: Town, role: textbox, value: "${town}" }
- fill: { text: PIN, role: textbox, value: "{{secret:pin}}" }
- tap: { text: Save, role: button }
