import { expect } from '@playwright/test';
import { expectAccessible, test } from './fixtures.ts';

const DISPLAY_OPTIONS = [
  { colorScheme: 'light', viewport: { width: 1280, height: 800 } },
  { colorScheme: 'dark', viewport: { width: 360, height: 740 } },
] as const;

for (const options of DISPLAY_OPTIONS) {
  test.describe(`${options.colorScheme} color scheme, ${options.viewport.width} px wide`, () => {
    test.use(options);

    test.afterEach(async ({ page }) => {
      await expectAccessible(page);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(
        options.viewport.width,
      );
    });

    test('the chat page renders every part type', async ({ page, chat }) => {
      await chat.open('ai-sdk');
      await expect(chat.getButton('Book a train trip')).toBeVisible();
      await expectAccessible(page);
      await chat.getButton('What is the weather in Lisbon?').click();
      await chat.waitForCompletion();
      for (const summary of await page.locator('summary').all()) await summary.press('Enter');
      await expect(chat.reply).toContainText(/needs a forecast.*"city": "Lisbon"/s);
      await chat.send('Show me some Markdown');
      await expect(chat.reply.getByRole('checkbox')).toHaveCount(3);
      await chat.waitForCompletion();
    });

    test('the bridge page requests approval for a mutating tool call', async ({ page, chat }) => {
      await page.goto('/bridge');
      await chat.getButton('Delete the video task').click();
      await expect(chat.getButton('Approve')).toBeVisible();
    });

    test('the playground shows the source, events and state, and recovers from a disconnect', async ({
      page,
      chat,
    }) => {
      await page.goto('/operators');
      await expect(page.getByRole('group', { name: 'Code' })).toContainText('reduceToState(agent)');
      await chat.getButton('Subscribe').click();
      await expect(page.getByRole('group', { name: 'Native events' })).toContainText(
        'message:delta',
      );
      await chat.getButton('Drop').click();
      await expect(page.getByRole('status')).toHaveText('complete');
      await expect(page.getByRole('group', { name: 'Latest value' })).toContainText('The end.');
    });

    test('the structured output page fills in a form', async ({ page, chat }) => {
      await page.goto('/structured');
      await chat.getButton('Generate').click();
      await expect(page.getByLabel('Title')).toHaveValue('Three days in Lisbon');
      await expect(page.getByRole('status')).toHaveText('streaming');
      await chat.getButton('Drop').click();
      await expect(page.getByRole('status')).toHaveText('complete');
      await expect(page.getByLabel('Budget')).toHaveValue('420');
      await expect(page.getByRole('listitem')).toHaveCount(3);
    });

    test('the store page streams a reply without the UI components', async ({ page, chat }) => {
      await page.goto('/store');
      await chat.send('Hello');
      await expect(page.getByRole('log')).toContainText('scripted agent');
      await chat.getButton('Stop').click();
      await expect(page.getByText('Turns: 1 · idle')).toBeVisible();
    });
  });
}

test('the collect, takeUntil and ofType recipes emit their expected values', async ({
  page,
  chat,
}) => {
  const latestValue = page.getByRole('group', { name: 'Latest value' });
  const runRecipe = async (recipe: string, message: string) => {
    await chat.getButton(recipe).click();
    await chat.send(message);
  };
  await page.goto('/operators');
  await runRecipe('collect', 'Echo one two');
  await expect(latestValue).toContainText('"text": "one two"');
  await runRecipe('takeUntil', 'A story');
  await expect(latestValue).toContainText('"status": "stopped"');
  await runRecipe('ofType', 'A story');
  await expect(latestValue).toHaveText(/^"## The night/);
  await chat.getButton('Drop').click();
  await expect(page.getByRole('status')).toHaveText('error: stream_interrupted');
});

for (const [recipe, expected] of [
  ['selectTextDeltas', /^"## The night.*The end\./],
  ['selectToolCalls', /get_forecast: running.*get_forecast: success/s],
  ['selectPartialObject', /"days": \[.*"budgetEuros": 420/s],
  ['collectObject', /^\{\s+"title": "Three days in Lisbon"\s+\}$/],
  ['throwOnAgentError', /Recovered from agent_error/],
] as const) {
  test(`the ${recipe} recipe emits its expected value`, async ({ page, chat }) => {
    await page.goto('/operators');
    await chat.getButton(recipe).click();
    await expect(page.getByRole('group', { name: 'Code' })).toContainText(`${recipe}(agent`);
    await chat.getButton('Subscribe').click();
    await expect(page.getByRole('status')).toHaveText('complete');
    await expect(page.getByRole('group', { name: 'Latest value' })).toHaveText(expected);
  });
}

for (const [button, status] of [
  ['Unsubscribe', 'unsubscribed'],
  ['collect', 'not subscribed'],
] as const) {
  test(`clicking ${button} while streaming removes the latest value`, async ({ page, chat }) => {
    const latestValue = page.getByRole('group', { name: 'Latest value' });
    await page.goto('/operators');
    await chat.getButton('Subscribe').click();
    await expect(latestValue).toContainText('"status": "streaming"');
    await chat.getButton(button).click();
    await expect(page.getByRole('status')).toHaveText(status);
    await expect(latestValue).toBeEmpty();
    await expect(page.getByRole('group', { name: 'Native events' })).toContainText(
      button === 'collect' ? /^The stream is cold/ : 'message:start',
    );
  });
}

test('the structured output page keeps the partial value of bad output', async ({ page, chat }) => {
  await page.goto('/structured');
  await page.getByLabel('Reply').selectOption('truncated');
  await chat.getButton('Generate').click();
  await expect(page.getByRole('alert')).toContainText('is truncated at $.days[1].plan');
  await expect(page.getByRole('listitem')).toHaveCount(2);
  await page.getByLabel('Reply').selectOption('invalid');
  await chat.getButton('Generate').click();
  await expect(page.getByRole('alert')).toContainText('does not match the schema at $.budgetEuros');
  await expect(page.getByLabel('Title')).toHaveValue('Three days in Lisbon');
});
