// `dumpsys`: the lines that tools look for, among some of those that surround them.
import { crc32 } from 'node:zlib';

const hash = (text) => crc32(text).toString(16).slice(0, 7);
const taskId = (system, app) => 20 + system.apps.indexOf(app);
const record = (system, { app, name }) =>
  `ActivityRecord{${hash(name)} u0 ${app.package}/${name} t${taskId(system, app)}}`;

function activity(system) {
  const { old } = system.options;
  const front = record(system, system.front);
  const tasks = [...system.tasks]
    .reverse()
    .flatMap(([app, stack], at) => [
      `  * ${old ? 'TaskRecord' : 'Task'}{${hash(app.package)} #${taskId(system, app)} A=${app.package} U=0 sz=${stack.length}}`,
      ...(old
        ? []
        : [at ? `    mLastPausedActivity: ${record(system, stack.at(-1))}` : `    topResumedActivity=${front}`]),
      ...stack.map((entry, depth) => `    * Hist  #${depth}: ${record(system, entry)}`).reverse(),
      '',
    ]);
  return [
    'ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)',
    old ? '  Stack #1:' : 'Display #0 (activities from top to bottom):',
    ...tasks,
    old ? `    mResumedActivity: ${front}` : `  ResumedActivity: ${front}`,
  ];
}

function window(system) {
  const { app, name, dialog } = system.front;
  const isPopup = dialog?.children[0].cls.endsWith('ListView');
  const title = isPopup ? 'PopupWindow:3c1f0a2' : `${app.package}/${name.startsWith('.') ? app.package : ''}${name}`;
  return [
    'WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)',
    '  Display: mDisplayId=0',
    `  mCurrentFocus=Window{${hash(title)} u0 ${title}}`,
    `  mFocusedApp=${record(system, system.front)}`,
  ];
}

function notification(system, args) {
  const shown = (text) => {
    if (text == null) return 'null';
    return args.includes('--noredact') ? `String (${text})` : `String [length=${text.length}]`;
  };
  const records = system.state.system.notifications.flatMap(({ package: owner, title, text }, id) => {
    const key = `0|${owner}|${id}|null|${10150 + id}`;
    const summary = 'Notification(channel=default shortcut=null contentView=null vibrate=null sound=null vis=PRIVATE)';
    return [
      `    NotificationRecord(0x0${hash(key)}: pkg=${owner} user=UserHandle{0} id=${id} tag=null importance=3 key=${key}: ${summary})`,
      `      uid=${10150 + id} userId=0`,
      `      opPkg=${owner}`,
      `      icon=Icon(typ=RESOURCE pkg=${owner} id=0x7f080091)`,
      '      flags=0x10',
      `      key=${key}`,
      '      notification=',
      '            fullscreenIntent=null',
      '            tickerText=null',
      '            extras={',
      `                android.title=${shown(title)}`,
      '                android.reduced.images=Boolean (true)',
      '                android.subText=null',
      `                android.text=${shown(text)}`,
      `                android.appInfo=ApplicationInfo (ApplicationInfo{${hash(owner)} ${owner}})`,
      '                android.showWhen=Boolean (true)',
      '            }',
      '      publicNotification=',
      '            None',
      '      mImportance=DEFAULT',
      '      mAdjustments=[]',
    ];
  });
  return [
    'Current Notification Manager state:',
    ...(records.length ? ['  Notification List:', ...records, '  '] : []),
    '  mMaxPackageEnqueueRate=5.0',
    '  mArchive=Archive (0 notifications)',
  ];
}

const inputMethod = (system) => [
  'Current Input Method Manager state:',
  `  mCurMethodId=${system.state.system.ime}`,
  `  mInputShown=${system.keyboardShown}`,
];

const SERVICES = new Map(Object.entries({ activity, window, notification, input_method: inputMethod }));

export function dumpsys(system, [service, ...args]) {
  if (!SERVICES.has(service)) return { err: `Can't find service: ${service}\n` };
  return { out: `${SERVICES.get(service)(system, args).join('\n')}\n` };
}
