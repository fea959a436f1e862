import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { hasTools } from '@muster/testkit';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { ROOT, workspace } from '../cli/muster.js';
import { HOSTILE, longFunction, MARKUP, SUM } from './programs.js';

const { folder, run, write, muster } = workspace();
write('sum.uir', SUM);

test('bad input gets a diagnostic and no page', () => {
  const { status, stderr } = muster(
    'explore',
    write('bad.uir', SUM.replace('RET %mixed', 'RET %z')),
    '-o',
    'bad.html',
  );
  expect([status, existsSync(join(folder, 'bad.html'))]).toEqual([1, false]);
  expect(stderr).toMatch(/^bad.uir:11:9: error: %z is not defined/);
});

test("the command's own script holds none of the page's libraries", () => {
  expect(readFileSync(join(ROOT, 'packages/cli/dist/command.cjs'), 'utf8')).not.toMatch(
    /dagre|diff-sequences/,
  );
});

describe.skipIf(!hasTools('chromium'))('in Chromium', () => {
  let browser: Browser;
  let page: Page;
  let pageCount = 0;
  /** Errors, dialogs, and requests for anything but the page. */
  const surprises: string[] = [];

  beforeAll(async () => {
    const executablePath = run('sh', '-c', 'command -v chromium').stdout.trim();
    browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    page = await browser.newPage({ viewport: { width: 1400, height: 900 } });
    page.on('pageerror', ({ message }) => surprises.push(message));
    page.on('console', (message) => surprises.push(message.text()));
    page.on('dialog', (dialog) => surprises.push(dialog.message()));
    page.on('request', (request) => request.isNavigationRequest() || surprises.push(request.url()));
  });
  afterEach(() => expect(surprises.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  async function explore(...args: string[]): Promise<void> {
    const output = join(folder, `${pageCount++}.html`);
    expect(muster('explore', ...args, '-o', output)).toEqual({ status: 0, stdout: '', stderr: '' });
    await page.goto(pathToFileURL(output).href);
    await page.waitForSelector('#graph .node');
  }

  async function press(...keys: string[]): Promise<void> {
    for (const key of keys) await page.keyboard.press(key);
  }

  async function texts(selector: string): Promise<string[]> {
    await page.waitForSelector('#graph[aria-busy=false]');
    return (await page.locator(selector).allTextContents()).map((text) => text.trim());
  }

  const choosePass = (name: string): Promise<void> =>
    page.locator('#passes').getByText(name, { exact: true }).first().click();

  test('shows each pass with its time, what it changed, and the graph', async () => {
    await explore('sum.uir');
    expect(await texts('.pass')).toEqual(
      expect.arrayContaining(['input', 'gvn', 'select', 'allocate', 'encode']),
    );
    for (const time of (await texts('.time')).slice(1)) expect(time).toMatch(/^\d+\.\d\d$/);
    await choosePass('simplify');
    expect(await texts('#code .removed .text')).toEqual([
      '%useless = ADD <int<32>> %seed 0',
      'BRANCH %loop(%useless)',
    ]);
    expect(await texts('#code .added .text')).toEqual(['BRANCH %loop(%seed)']);
    expect(await texts('.node title')).toEqual(['%entry: 1 line', '%loop: 4 lines', '%done: 1 line']);
    expect(await texts('.node.changed title')).toEqual(['%entry: 1 line']);
    expect([await page.locator('.edge').count(), await page.locator('.edge.back').count()]).toEqual([3, 1]);
  });

  test.each(['x86_64', 'i386', 'thumb2'])(
    'shows the bytes that build writes, and follows a value to them: %s',
    async (target) => {
      await explore('sum.uir', '--target', target);
      expect(muster('build', 'sum.uir', '--target', target, '-o', 'sum.o').status).toBe(0);
      const object = readFileSync(join(folder, 'sum.o')).toString('hex');
      const rows = await texts('#assembly .bytes');
      // Only padding lies between the rows.
      expect(object).toMatch(new RegExp(rows.join('(..){0,15}?').replaceAll(' ', '')));
      expect(rows.length).toBeGreaterThan(4);

      await page.locator('#code').getByText('%squared').first().click();
      expect(await texts('#code .lit')).toEqual(['%squared', '%squared']);
      expect(await texts('.node.mentions title')).toEqual(['%loop: 4 lines']);
      expect(await texts('#assembly .mentions .text')).toContainEqual(expect.stringContaining('mul'));
      expect(await texts('#source .followed .text')).toEqual(['%squared = MUL <int<32>> %total %total']);
      await press('Escape');
      await page.locator('#code').getByText('%count').first().click();
      expect(await texts('#assembly .mentions .text')).toContainEqual(expect.stringMatching(/^(xor|eor)/));
    },
  );

  test('works by keyboard alone, and in the dark', async () => {
    await explore('sum.uir');
    await press('j');
    expect(await texts('#code-title')).toEqual(['after simplify']);
    await press('k', 'Tab', 'Tab', 'ArrowDown', 'ArrowDown', 'Enter');
    expect(await texts('.chip')).toEqual(['%useless ×']);
    await press('Escape', '/');
    await page.keyboard.type('%again\n');
    expect(await texts('#code .cursor .text')).toEqual(['%again = SLT <int<32>> %mixed 1000']);

    const paper = (): Promise<string> => page.evaluate('getComputedStyle(document.body).backgroundColor');
    expect(await paper()).toBe('rgb(255, 255, 255)');
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await paper()).toBe('rgb(20, 23, 28)');
    await press('Escape', 't', '?');
    expect([await paper(), await page.isVisible('#help')]).toEqual(['rgb(255, 255, 255)', true]);
  });

  test('keeps names as text', async () => {
    const file = write(`<img src=x onerror=alert(2)>"'.uir`, HOSTILE);
    await explore(file);
    await page.locator('#code .value').last().click();
    expect(await texts('#title, option, .chip')).toEqual([file, MARKUP, `%"${MARKUP}" ×`]);
    for (const pane of ['#code', '#source', '#graph', '#assembly'])
      expect((await texts(pane))[0], pane).toContain(MARKUP);
    expect([await page.locator('img').count(), await page.locator('script').count()]).toEqual([0, 2]);
  });

  test('shows a program that needs the runtime, and each of its functions', async () => {
    await explore(join(ROOT, 'examples/tour/primes.uir'));
    expect((await texts('#settings'))[0]).toContain('for the runtime');
    await page.selectOption('#function', { label: 'nthPrime' });
    await expect.poll(async () => (await texts('#source'))[0]).toContain('.funcdef @nthPrime');
  });

  test('draws only what is in sight of a function of 5,000 instructions', async () => {
    await explore(write('long.uir', longFunction(500)));
    expect(await texts('#code-summary, #graph-summary')).toEqual([
      '5,002 instructions',
      'the nearest 60 of 1,002 blocks',
    ]);
    await choosePass('simplify');
    await page.locator('#code').press('End');
    expect(await texts('#code-summary')).toEqual([
      expect.stringMatching(/^4,5\d\d instructions · \+\d+ −\d+ lines$/),
    ]);
    expect((await texts('#code .cursor .text'))[0]).toMatch(/^RET/);
    expect(await texts('.node.current title')).toEqual([expect.stringMatching(/^%link500/)]);
    expect(await page.locator('*').count()).toBeLessThan(5000);
  });
});
