import { createIndexedDbStorage, persist, type Conversation } from 'turnstream';
import { STORAGES, useFakeBrowser } from '../../test/fake-browser';
import { advanceTime, getTexts, sendTexts, setUp } from '../../test/scenarios/pages';

const items = useFakeBrowser();

async function typeText(chat: Conversation, text: string): Promise<void> {
  chat.updateComposerDraft({ text });
  await advanceTime();
}

/** Sends the draft as `<ts-composer>` does. */
async function sendDraft(chat: Conversation): Promise<void> {
  chat.send(chat.composerDraft).catch(() => undefined);
  chat.updateComposerDraft({ text: '', files: [] });
  await advanceTime();
}

describe.each(Object.entries(STORAGES))('in %s', (_, createStorage) => {
  function setUpTabs(protocol: string) {
    const { openPage, server } = setUp(protocol);
    const openTab = (id?: string | null) =>
      openPage({ id: id ?? undefined, storage: createStorage() });
    const reloadTab = (chat: Conversation, id?: string | null) => (chat.close(), openTab(id));
    return { openPage, openTab, reloadTab, server };
  }

  describe.each(['ai-sdk', 'durable', 'runtime'])("a new conversation's draft on %s", (name) => {
    it('survives reloads until it is sent, and then shows in no tab', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const first = await openTab();
      await typeText(first, 'half');
      const second = await reloadTab(await reloadTab(await openTab()));
      const third = await openTab();
      expect([second.composerDraft.text, third.composerDraft.text]).toEqual(['half', 'half']);
      await sendDraft(second);
      expect(getTexts(second)).toEqual(['half', 're half']);
      const tabs = [first, second, third, await reloadTab(first), await openTab(first.state.id)];
      expect(tabs.map(({ composerDraft }) => composerDraft.text)).toEqual(['', '', '', '', '']);
    });

    it('keeps its files and its later edits', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const first = await openTab();
      first.updateComposerDraft({ files: [new File(['x'], 'a.txt')] });
      await advanceTime();
      const second = await reloadTab(first);
      await typeText(second, 'edited');
      const { text, files } = (await reloadTab(second)).composerDraft;
      expect([text, files.map((file) => file.size)]).toEqual(['edited', [1]]);
    });

    it('is independent of a draft that another tab has started', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const [first, second] = [await openTab(), await openTab()];
      await typeText(first, 'a');
      await typeText(second, 'b');
      expect((await openTab()).composerDraft.text).toBe('b');
      await sendDraft(second);
      expect((await reloadTab(first)).composerDraft.text).toBe('a');
    });

    it('stays in the tab that it was typed in, if another tab replaces its copy', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const first = await openTab();
      await typeText(first, 'half');
      const second = await openTab();
      await typeText(second, 'another question');
      await sendDraft(second);
      expect(first.composerDraft.text).toBe('half');
      expect((await reloadTab(first)).composerDraft.text).toBe('half');
    });

    it('does not return if it is deleted after a reload', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const first = await openTab();
      await typeText(first, 'half');
      const second = await reloadTab(first);
      await typeText(second, '');
      expect((await reloadTab(second)).composerDraft.text).toBe('');
    });

    it('is not taken by a conversation that only sends', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const chat = await openTab();
      await typeText(chat, 'half');
      await sendTexts(await openTab(), 'Summarize');
      expect([chat.composerDraft.text, (await reloadTab(chat)).composerDraft.text]).toEqual([
        'half',
        'half',
      ]);
    });

    it('stays in its conversation once that has a message', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const chat = await openTab();
      await typeText(chat, 'follow-up');
      const other = await openTab();
      await sendTexts(chat, 'a');
      const tabs = [other, await openTab(), await reloadTab(chat, chat.state.id)];
      expect(tabs.map(({ composerDraft }) => composerDraft.text)).toEqual(['', '', 'follow-up']);
    });

    it('shows neither in a conversation with its own id nor under another prefix', async () => {
      const { openPage, openTab } = setUpTabs(name);
      await typeText(await openTab(), 'secret');
      const prefix = 'turnstream:user-2';
      const tabs = [
        await openTab('notes'),
        await openPage({ id: undefined, storage: createIndexedDbStorage({ prefix }) }),
        await openPage({ id: undefined, storage: persist(localStorage, { prefix }) }),
      ];
      expect(tabs.map(({ composerDraft }) => composerDraft.text)).toEqual(['', '', '']);
    });

    it('is removed by clear()', async () => {
      const { openTab } = setUpTabs(name);
      const first = await openTab();
      await typeText(first, 'secret');
      const second = await openTab();
      void createStorage().clear();
      await advanceTime();
      const tabs = [first, second, await openTab()];
      expect(tabs.map(({ composerDraft }) => composerDraft.text)).toEqual(['', '', '']);
      expect(items.size).toBe(0);
    });

    it.each([false, true])('is removed by reset() (inherited: %s)', async (isInherited) => {
      const { openTab, reloadTab } = setUpTabs(name);
      const first = await openTab();
      await typeText(first, 'secret');
      const second = await openTab();
      (isInherited ? second : first).reset();
      await advanceTime();
      const texts = [first, second].map(({ composerDraft }) => composerDraft.text);
      expect([...texts, (await reloadTab(first)).composerDraft.text]).toEqual(['', '', '']);
    });

    it('survives a reload if it was typed after reset()', async () => {
      const { openTab, reloadTab } = setUpTabs(name);
      const chat = await openTab();
      await sendTexts(chat, 'a');
      chat.reset();
      await typeText(chat, 'half');
      expect((await reloadTab(chat)).composerDraft.text).toBe('half');
    });
  });

  it('keeps a draft for an app that puts the generated id in the URL', async () => {
    const { openTab, reloadTab } = setUpTabs('ai-sdk');
    const chat = await openTab();
    await typeText(chat, 'half');
    expect((await reloadTab(chat, chat.state.id)).composerDraft.text).toBe('half');
    expect((await openTab()).composerDraft.text).toBe('');
  });

  it("does not show the draft of the app's own id in a new conversation", async () => {
    const { openTab } = setUpTabs('ai-sdk');
    const chat = await openTab('notes');
    chat.reset();
    await typeText(chat, 'for notes');
    expect((await openTab()).composerDraft.text).toBe('');
  });

  it('keeps the text and files of a failed message that has no conversation id', async () => {
    const { openTab, reloadTab, server } = setUpTabs('runtime');
    const chat = await openTab();
    server.refuse(403, { method: 'POST' });
    chat.updateComposerDraft({ text: 'unsent', files: [new File(['x'], 'a.txt')] });
    await sendDraft(chat);
    expect([chat.state.id, chat.state.messages[0]?.status]).toEqual([null, 'failed']);
    const { text, files } = (await reloadTab(chat)).composerDraft;
    expect([text, files.length]).toEqual(['unsent', 1]);
  });

  it("does not offer a failed message's text again after another conversation has sent it", async () => {
    const { openTab, server } = setUpTabs('runtime');
    const first = await openTab();
    server.refuse(403, { method: 'POST' });
    await typeText(first, 'unsent');
    await sendDraft(first);
    const second = await openTab();
    await sendDraft(second);
    expect(getTexts(second)).toEqual(['unsent', 're unsent']);
    expect((await openTab()).composerDraft.text).toBe('');
  });

  it('opens a draft that was stored under the key of the missing id', async () => {
    const key = `turnstream:${encodeURIComponent('http://agent.test/runtime')}::draft`;
    items.set('turnstream:index', key).set(key, '{"text":"stored","answers":{}}');
    const { openTab } = setUpTabs('runtime');
    const chat = await openTab();
    expect(chat.composerDraft.text).toBe('stored');
    await sendDraft(chat);
    expect((await openTab()).composerDraft.text).toBe('');
  });
});
