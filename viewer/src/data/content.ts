// The one definition of the page's data. The build turns it into the C++ types that
// src/report/html fills in (see viewer/CMakeLists.txt), so keep to one field on a line, and define a
// type before its use. Times are nanoseconds, and an id of -1 is none.

export interface Part {
  key: string;
  label: string;
  ns: number;
}

export interface Gap {
  begin: number;
  end: number;
  next: string;
  host: Part[];
}

export interface Phase {
  name: string;
  count: number;
  ns: number;
  parts: Part[];
}

export interface DeviceUse {
  name: string;
  first: number;
  last: number;
  busy: number;
  idle: number;
  estimated: boolean;
  gaps: Gap[];
}

export interface Accounting {
  estimated: number;
  parts: Part[];
  phases: Phase[];
  devices: DeviceUse[];
}

export interface Occurrence {
  call: number;
  command: number;
  other: number;
  /** The command started late; the call waited for other work. */
  late: boolean;
  stalled: boolean;
  cost: number;
}

/** Some lines of kernel source. `first` is a line number, and `marked` an index. */
export interface Excerpt {
  first: number;
  marked: number;
  lines: string[];
}

export interface Finding {
  rule: string;
  severity: 'error'|'warning'|'note';
  confidence: string;
  headline: string;
  explanation: string;
  remedy: string;
  gain: string;
  background: string;
  /** What each occurrence's `other` is to it. In a chain, the occurrences are the links. */
  relation: 'waited-for'|'races'|'idle-after'|'depends-on'|'chain';
  place: string;
  /** Of a cause inside a kernel. */
  kernelPlace: string;
  excerpt: Excerpt|null;
  kernels: string[];
  count: number;
  cost_ns: number;
  minor: boolean;
  evidence: Record<string, boolean|number|string|string[]>;
  occurrences: Occurrence[];
}

export interface CallTotals {
  name: string;
  count: number;
  failed: number;
  total: number;
  max: number;
}

export interface Spread {
  total: number;
  min: number;
  median: number;
  p99: number;
  max: number;
}

export interface Kernel {
  name: string;
  launches: number;
  timed_launches: number;
  device_ns: Spread;
  estimated: boolean;
  estimated_total_ns: number;
}

export interface Waterfall {
  stages: Part[];
  behindOthers: number;
  unflushed: number;
  compiling: number;
  driver: number;
}

export interface Bin {
  from: number;
  to: number;
  count: number;
}

export interface Outlier {
  command: number;
  number: number;
  took: number;
  usual: number;
  cause: string;
}

export interface Shape {
  global: string;
  local: string;
  function: number;
  launches: number;
  timed: number;
  median: number;
  max: number;
  groups: number;
  computeUnits: number;
  localBytes: number;
  privateBytes: number;
}

export interface Feed {
  memory: string;
  kind: string;
  inward: boolean;
  count: number;
  bytes: number;
  timedBytes: number;
  ns: number;
}

export interface Profile {
  name: string;
  verdict: string;
  clockCheck: string;
  trusted: boolean;
  first: Waterfall|null;
  steady: Waterfall|null;
  steadyLaunches: number;
  histogram: Bin[];
  outliers: Outlier[];
  outlierCount: number;
  shapes: Shape[];
  feeds: Feed[];
}

export interface RooflinePoint {
  label: string;
  ns: number;
  rate: number;
  fraction: number;
}

/** A figure that is not known is 0. */
export interface Roofline {
  device: string;
  verdict: string;
  bandwidth: number;
  peak: number;
  intensity: number;
  points: RooflinePoint[];
}

export interface Variant {
  description: string;
  ns: number;
  rejected: string;
}

/** `ns` is the time after it, and 0 if that was not taken. */
export interface TuningStep {
  description: string;
  ns: number;
  gain: number;
}

export interface Tuning {
  kernel: string;
  device: string;
  speedup: number;
  baseline: number;
  best: number;
  steps: TuningStep[];
  change: string[];
  conditions: string[];
  patch: string;
  notes: string[];
  variants: Variant[];
  rooflines: Roofline[];
}

/** `picture` has a row of offsets for each iteration, with -1 for a work-item that is not active. */
export interface AccessFigures {
  expression: string;
  kind: string;
  space: string;
  bytes: number;
  summary: string;
  remarkable: boolean;
  picture: number[][];
}

/** A line without code has only its number and its text. */
export interface SourceLine {
  number: number;
  text: string;
  code: boolean;
  share: number;
  executions: number;
  loaded: number;
  stored: number;
  local: number;
  operations: number;
  byType: string;
  branches: string[];
  accesses: AccessFigures[];
}

export interface AnnotatedFile {
  name: string;
  lines: SourceLine[];
}

export interface Advice {
  rule: string;
  headline: string;
  explanation: string;
  remedy: string;
  gain: string;
  file: string;
  line: number;
  place: string;
}

export interface SourceProfile {
  kernel: string;
  about: string[];
  verdict: string;
  fetchBytes: number;
  banks: number;
  advice: Advice[];
  files: AnnotatedFile[];
  roofline: Roofline|null;
  notes: string[];
}

export interface Device {
  name: string;
  type: string;
  platform: string;
  version: string;
  driver: string;
  used: boolean;
  clock_error_ns: number|null;
}

export interface Rank {
  name: string;
  trace: string;
  host: string;
  wall: number;
  calls: number;
  device: number;
  launches: number;
  parts: Part[];
}

export interface JobFinding {
  severity: Finding['severity'];
  headline: string;
  explanation: string;
  remedy: string;
  place: string;
  ranks: string;
  worst: number;
}

/** `drawn`, `slowest` and a finding's `worst` are indexes into `ranks`. */
export interface Job {
  headline: string;
  troubles: string[];
  balance: string;
  drawn: number;
  slowest: number;
  ranks: Rank[];
  findings: JobFinding[];
  suppressed: string;
}

export interface CheckedKernel {
  name: string;
  launches: number;
  checked: number;
}

export interface Coverage {
  checked: string;
  notChecked: string[];
  kernels: CheckedKernel[];
}

export interface Content {
  /** With several traces; all else is then about the rank that is drawn. */
  job: Job|null;
  /** Of a checked run, whose times are not the program's. */
  coverage: Coverage|null;
  headline: string;
  /** Above 0 for a part of a run. */
  from: number;
  wall: number;
  /** The page then has an overview of the run, and single calls only near findings and the end. */
  long_run: boolean;
  /** The trace has no calls before this. */
  kept_from: number;
  missing: string[];
  dropped: number;
  hints: string[];
  spans: number;
  /** 0 if the page holds every span; otherwise the length of a merged block. */
  grain: number;
  overhead: number;
  system: Array<[string, string]>;
  devices: Device[];
  accounting: Accounting;
  findings: Finding[];
  /** A sentence that counts the suppressed findings; empty if there are none. */
  suppressed: string;
  calls: CallTotals[];
  kernels: Kernel[];
  profiles: Profile[];
  tunings: Tuning[];
  sourceProfiles: SourceProfile[];
}

/** The packed tables' columns, in the order in which a row is added. Those that mostly rise start with +. */
export interface Tables {
  tracks: 'name note';
  lanes: 'track role';
  counters: 'track unit estimated first';
  steps: '+time +value';
  calls: '+id lane +begin duration name style site subject outcome owner';
  commands: '+id +call name style lane waitLane timing +queued toSubmit +begin duration work function +arguments +previous +completedBy bytes owner';
  marks: 'lane +begin duration name style merged busy';
  path: 'lane +begin duration name style +call +command track owner estimated merged';
  waits: '+command +on';
  notes: '+call name value';
  arguments: '+set name value';
  sites: 'name stack';
  functions: 'name source options';
}
