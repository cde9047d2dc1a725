// What the page reads. The manual describes summary.json and validation.json in full.

/** The parts that `Report` put in the page, by name. */
interface Parts {
  title: string;
  "summary.json"?: RunSummary | JobsSummary;
  "setup.json"?: Setup;
  "spans.json"?: PackedTimeline;
  /** By tenant, its requests in equal bins from zero to the longest. */
  "latencies.json"?: Record<string, number[]>;
  "nodes.csv"?: string;
  "cluster.csv"?: string;
  "validation.json"?: Validation;
  "sweep.json"?: Sweep;
}

interface Distribution {
  count: number;
  mean_seconds: number;
  p50_seconds: number;
  p90_seconds: number;
  p99_seconds: number;
  max_seconds: number;
  quantiles_seconds?: number[];
}

interface Kernel {
  name: string;
  launches: number;
  seconds: number;
  source: string;
  bottleneck?: string;
  counters?: Record<string, number | undefined>;
}

interface Place {
  node: number;
  gpus: number[];
}

interface TenantSummary extends Place {
  status: "finished" | "stopped" | "failed";
  cause?: string;
  start_seconds: number;
  finish_seconds?: number;
  slowdown?: number;
  ranks?: Place[];
  steps?: Distribution;
  latency?: Distribution;
  steps_per_second?: number;
  missed_deadlines?: number;
  wait_seconds: {gpu: number, core: number};
  gpu_wait_seconds_behind: Record<string, number>;
  core_wait_seconds_behind: Record<string, number>;
  gpu_seconds: Record<string, number>;
  contended_lines?: {name: string, sharing: string, transfers: number, stall_seconds: number, cores: number[]}[];
  kernels: number;
  kernel_seconds: number;
  kernel_table: Kernel[];
}

interface CoreSummary {
  node: number;
  clock_hertz: number;
  busy_seconds: number;
}

interface GpuSummary {
  node: number;
  model: string;
  sharing: string;
  utilization: number;
  switches: number;
}

interface NodeSummary {
  state: "up" | "failed" | "absent";
  core_utilization?: number;
  gpu_utilization?: number;
  messages_sent: number;
  sent_bytes: number;
  mean_latency_seconds?: number;
  compute_seconds: number;
  communication_seconds: number;
  load?: number;
}

interface RunSummary {
  backend: string;
  card?: string;
  seed: number;
  simulated_seconds: number;
  tenants: Record<string, TenantSummary>;
  cores: CoreSummary[];
  gpus: GpuSummary[];
  nodes?: NodeSummary[];
  load_imbalance?: number;
  notices: string[];
}

interface Link {
  bytes_per_second: number;
  latency_seconds: number;
}

interface Card {
  sms: number;
  memory_bytes: number;
  pcie_bytes_per_second: number;
}

/** From run_report.cpp. The tenants are in the scenario's order, and the GPUs in the summary's. */
interface Setup {
  tenants: {name: string, deadline_seconds?: number}[];
  gpus: Card[];
  network: Link;
  nodes_per_switch: number;
  nvlink?: Link;
}

/** From compact_timeline.cpp. */
interface PackedTimeline {
  resolution_ns: number;
  tracks_left_out: number;
  kinds: {name: string, details: Record<string, string | null>}[];
  tracks: {group: string, name: string, count: number, spans: string}[];
}

interface Compared {
  measured_seconds: number;
  simulated_seconds: number;
  error: number;
}

interface TenantValidation {
  verdict: "agrees" | "drifted" | "too_noisy";
  figure: "span" | "step";
  spread: number;
  scheduling: Compared;
  kernel_cost: Compared & {source: string};
  overall: Compared;
  kernels: (Compared & {name: string, launches: number})[];
}

interface Validation {
  verdict: TenantValidation["verdict"];
  tolerance: number;
  mean_error: number;
  card: string;
  driver: string;
  date: string;
  gpu_model: string;
  sharing: string;
  tenants: Record<string, TenantValidation>;
  notices: string[];
}

interface SweepPoint {
  values: string[];
  folder: string;
  cause?: string;
  figures: (number | null)[];
}

interface Sweep {
  keys: string[];
  figures: string[];
  points: SweepPoint[];
  notices?: string[];
}

interface JobsUser {
  name: string;
  jobs: number;
  gpu_seconds: number;
  mean_wait_seconds?: number;
  mean_slowdown?: number;
}

interface NodeGroup {
  nodes: number;
  cores?: number;
  memory_bytes?: number;
  gpus: number;
  gpu_type?: string;
  sharing?: string;
}

interface JobsSummary {
  simulated_seconds?: number;
  cluster: {nodes: number, gpus: number, groups: NodeGroup[]};
  jobs: {
    log: string;
    queue?: string;
    placement: string;
    fill?: number;
    count: number;
    status: Record<string, number | undefined>;
    gpu_allocation?: number;
    gpu_fragmentation?: number;
    cpu_allocation?: number;
    mean_queue_length?: number;
    wait?: Distribution;
    completion?: Distribution;
    mean_stretch?: number;
    fairness?: number;
    users?: JobsUser[];
    never_fit?: {reason: string, count: number}[];
    assumptions?: string[];
  };
  notices: string[];
}

/** The little of Chart.js that the page uses. Debian's package has no declarations. */
declare class Chart {
  constructor(canvas: HTMLCanvasElement, configuration: object);
  static defaults: {animation: boolean, color: string, borderColor: string, font: {family: string}};
  static getChart(canvas: HTMLCanvasElement): Chart | undefined;
  ctx: CanvasRenderingContext2D;
  chartArea: {left: number, right: number, top: number, bottom: number};
  scales: Record<"x" | "y", {getPixelForValue(value: number): number}>;
  destroy(): void;
}
