// Taps what the page sends to the speakers, and stands in for a microphone.

import { delay, intercept, overhear, real } from "./natives.js";
import { analyse, SILENCE } from "./sound.js";
import { activity } from "./work.js";

/** The most that an analyser remembers: about 0.7 s. */
const MEMORY = 32768;
const MICROPHONE_HZ = 440;
const { connect, disconnect } = AudioNode.prototype;
const RealAudioContext = AudioContext;

/** @type {Map<BaseAudioContext, AnalyserNode>} */
const taps = new Map();
/** @type {WeakMap<AnalyserNode, AnalyserNode[]>} The left and the right channel of each tap. */
const channels = new WeakMap();
/** @type {Map<HTMLMediaElement, GainNode | null>} Null when its sound goes through the app's own graph. */
const players = new Map();
/** @type {AudioContext | undefined} */
let ownContext;
/** What the app has tried to play, for the `silent_audio` sensor. */
export const playback = { starts: 0, lastStart: 0, heard: false, suspended: false };

/** @param {BaseAudioContext} context */
function tapOf(context) {
  const known = taps.get(context);
  if (known) return known;
  const tap = new AnalyserNode(context, { fftSize: MEMORY, channelCount: 2, channelCountMode: "explicit" });
  const splitter = Reflect.apply(connect, tap, [new ChannelSplitterNode(context, { numberOfOutputs: 2 })]);
  const side = (/** @type {number} */ output) =>
    Reflect.apply(connect, splitter, [new AnalyserNode(context, { fftSize: MEMORY }), output]);
  taps.set(context, tap);
  channels.set(tap, [side(0), side(1)]);
  return tap;
}

/** A context of our own. It is made only once the page may play, so it unlocks nothing. */
function listeningContext() {
  ownContext ??= new RealAudioContext();
  if (ownContext.state === "suspended") ownContext.resume();
  return ownContext;
}

/** @param {unknown} node @returns {node is AudioDestinationNode} */
const isSpeaker = (node) => node instanceof AudioDestinationNode && node.context instanceof RealAudioContext;

/** @param {HTMLMediaElement} player */
function tapPlayer(player) {
  if (players.has(player)) return;
  const context = listeningContext();
  const volume = new GainNode(context);
  players.set(player, volume);
  Reflect.apply(connect, volume, [tapOf(context)]);
  // A captured stream ignores the element's volume.
  const follow = () => {
    volume.gain.value = player.muted || player.paused || !players.get(player) ? 0 : player.volume;
  };
  for (const type of ["volumechange", "play", "pause"]) player.addEventListener(type, follow);
  follow();
  /** @type {AudioNode | undefined} */
  let source;
  const attach = () => {
    try {
      const stream =
        player.srcObject instanceof MediaStream ? player.srcObject : Reflect.get(player, "captureStream").call(player);
      if (source) Reflect.apply(disconnect, source, []);
      source = new MediaStreamAudioSourceNode(context, { mediaStream: stream });
      Reflect.apply(connect, source, [volume]);
    } catch {
      // It has no sound track, or comes from another origin, which may not be listened to.
    }
  };
  player.addEventListener("playing", attach);
}

/** Notes a start, and listens until the first sound. @param {BaseAudioContext} [context] */
async function noteStart(context) {
  const listening = real.now() - playback.lastStart < 3000 && playback.starts > 0;
  playback.starts++;
  playback.lastStart = real.now();
  const samples = listening || playback.heard ? undefined : new Float32Array(MEMORY);
  while (samples && !playback.heard && real.now() - playback.lastStart < 3000) {
    await delay(100);
    playback.suspended = context?.state === "suspended";
    for (const tap of taps.values()) {
      tap.getFloatTimeDomainData(samples);
      playback.heard ||= samples.some((sample) => Math.abs(sample) > SILENCE);
    }
  }
}

/** Chromium's own fake device only beeps now and then, so its track is swapped for a steady tone. @param {MediaStream} stream */
function withTone(stream) {
  for (const track of stream.getAudioTracks()) {
    const context = listeningContext();
    const tone = new OscillatorNode(context, { frequency: MICROPHONE_HZ });
    const output = new MediaStreamAudioDestinationNode(context);
    tone.connect(new GainNode(context, { gain: 0.5 })).connect(output);
    tone.start();
    stream.removeTrack(track);
    stream.addTrack(output.stream.getAudioTracks()[0]);
  }
  return stream;
}

/** Installs the taps. */
export function watchAudio() {
  intercept(AudioNode.prototype, "connect", (proceed, node, [target, output]) => {
    const result = proceed();
    if (isSpeaker(target)) Reflect.apply(connect, node, [tapOf(target.context), output]);
    return result;
  });
  intercept(AudioNode.prototype, "disconnect", (proceed, node, [target, ...rest]) => {
    proceed();
    if (isSpeaker(target)) Reflect.apply(disconnect, node, [tapOf(target.context), ...rest]);
  });
  for (const source of [AudioScheduledSourceNode, AudioBufferSourceNode]) {
    intercept(source.prototype, "start", (proceed, node) => {
      proceed();
      // Libraries start constants and one-sample buffers only to wake the context.
      const isSound = node instanceof OscillatorNode || node.buffer?.length > 256;
      if (isSound && node.context instanceof RealAudioContext && node.context !== ownContext) noteStart(node.context);
    });
  }
  intercept(RealAudioContext.prototype, "createMediaElementSource", (proceed, _, [player]) => {
    players.get(player)?.disconnect();
    players.set(player, null);
    return proceed();
  });
  intercept(HTMLMediaElement.prototype, "play", (proceed, player) => {
    if (player instanceof HTMLAudioElement && !player.muted) noteStart();
    tapPlayer(player);
    return proceed();
  });
  overhear(["play"], ({ target }) => target instanceof HTMLMediaElement && tapPlayer(target));
  intercept(globalThis.MediaDevices?.prototype, "getUserMedia", (proceed) => proceed().then(withTone));
}

/** Whether audio time is running, which page time must not get ahead of. */
export const isSounding = () => [...taps.keys()].some((context) => context.state === "running");

/** Follows one tap, and joins what it reads into one recording. */
class Recorder {
  /** @param {AnalyserNode} tap @param {number} lookBack Seconds before now at which to start, if it was quiet then. */
  constructor(tap, lookBack) {
    this.tap = tap;
    this.memory = new Float32Array(MEMORY);
    /** @type {Float32Array[]} */
    this.pieces = [];
    this.frame = this.read();
    const back = Math.min(Math.round(lookBack * tap.context.sampleRate), MEMORY - 1024);
    const before = this.memory.subarray(MEMORY - back - 1024, MEMORY - back);
    if (before.every((sample) => Math.abs(sample) <= SILENCE)) this.pieces.push(this.memory.slice(MEMORY - back));
  }

  /** Fills `memory`. @returns {number} The frame at which it ends. */
  read() {
    const { context } = this.tap;
    for (;;) {
      const time = context.currentTime;
      this.tap.getFloatTimeDomainData(this.memory);
      if (context.currentTime === time) return Math.round(time * context.sampleRate);
    }
  }

  poll() {
    const frame = this.read();
    this.pieces.push(this.memory.slice(Math.max(MEMORY - (frame - this.frame), 0)));
    this.frame = frame;
  }
}

/**
 * Listens for `ms`. A sound that the last input began is heard from its start, however short it was.
 * @param {number} ms
 */
export async function listen(ms) {
  const [began, since] = [real.now(), real.now() - activity.lastInput];
  const start = since < 600 ? activity.lastInput : began;
  /** @type {Map<AnalyserNode, Recorder[]>} Of each tap, and then of its channels. */
  const recorders = new Map();
  const record = (/** @type {AnalyserNode} */ node) => new Recorder(node, (real.now() - start) / 1000);
  for (let left = ms; ; left = began + ms - real.now()) {
    for (const [context, tap] of taps) {
      const running = recorders.get(tap);
      if (running) for (const recorder of running) recorder.poll();
      else if (context.state === "closed") taps.delete(context);
      else if (context.state === "running") recorders.set(tap, [tap, ...(channels.get(tap) ?? [])].map(record));
    }
    if (left <= 0) break;
    await delay(Math.min(left, 100));
  }
  const recordings = (/** @type {number} */ index) =>
    [...recorders].map(([tap, each]) => ({ rate: tap.context.sampleRate, pieces: each[index].pieces }));
  return analyse(recordings(0), [recordings(1), recordings(2)]);
}
