/** The threads of `--jobs`. Each starts at the command's script, and is given its task instead of a command line. */
import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
  workerData,
} from 'node:worker_threads';
import type { WorkShare } from '@muster/core-ir/internal';
import { WORKER_MARK } from './options.js';

interface Assignment<Task> {
  readonly task: Task;
  readonly turns: Int32Array;
  readonly port: MessagePort;
}

export interface Team extends WorkShare {
  dismiss(): void;
}

function* waitingMessages(ports: readonly MessagePort[]): Generator<unknown> {
  for (const port of ports)
    for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port)) yield next.message;
}

/** A worker is silent, since whatever it would print or throw, the first thread does too. */
function startWorker<Task>(script: URL, assignment: Assignment<Task>): Worker {
  const settings = { argv: [WORKER_MARK], workerData: assignment, transferList: [assignment.port] };
  return new Worker(script, { ...settings, stdout: true, stderr: true }).on('error', () => {});
}

export function startTeam<Task>(script: URL, task: Task, workerCount: number): Team {
  const turns = new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT));
  const channels = Array.from({ length: workerCount }, () => new MessageChannel());
  const workers = channels.map(({ port2 }) => startWorker(script, { task, turns, port: port2 }));
  return {
    nextTurn: () => Atomics.add(turns, 0, 1),
    receive: () => [...waitingMessages(channels.map(({ port1 }) => port1))],
    dismiss() {
      for (const worker of workers) void worker.terminate();
    },
  };
}

/** A worker's side of its team. */
export function joinTeam<Task>(): { task: Task; share: WorkShare } {
  const { task, turns, port }: Assignment<Task> = workerData;
  const share: WorkShare = {
    nextTurn: () => Atomics.add(turns, 0, 1),
    receive: () => [],
    send: (message) => port.postMessage(message),
  };
  return { task, share };
}
