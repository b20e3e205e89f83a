import { openConversationList } from 'turnstream';
import { a2a } from 'turnstream/a2a';
import { scriptedAgent, withFaults } from 'turnstream/testing';
import { STORAGES, useFakeBrowser } from '../../test/fake-browser';
import { advanceTime, getTexts, sendTexts, setUp } from '../../test/scenarios/pages';

useFakeBrowser();

describe.each(Object.entries(STORAGES))("a server's A2A context in %s", (_, createStorage) => {
  /** The server starts a new context for each message with the conversation's own id. */
  function setUpTabs() {
    const scriptedServer = scriptedAgent({ script: ({ text }) => [`re ${text}`] });
    let contextCount = 0;
    const server = withFaults(async (request) => {
      if (request.method !== 'POST') return scriptedServer(request);
      const text = await request.text();
      const body = text.includes('SendStreamingMessage')
        ? text.replace('"contextId":"c"', () => `"contextId":"server-${++contextCount}"`)
        : text;
      return scriptedServer(new Request(request, { body }));
    });
    const { openPage } = setUp('a2a', undefined, server);
    return { openPage, openTab: () => openPage({ storage: createStorage() }) };
  }

  it('continues after a reload and in another tab', async () => {
    const { openTab } = setUpTabs();
    const [chat, other] = [await openTab(), await openTab()];
    await sendTexts(chat, 'a');
    expect(getTexts(other)).toEqual(['a', 're a']);
    await sendTexts(other, 'b');
    for (const tab of [chat, other]) tab.close();
    const reloaded = await openTab();
    await sendTexts(reloaded, 'c');
    expect(getTexts(reloaded)).toEqual(['a', 're a', 'b', 're b', 'c', 're c']);
    expect(reloaded.state).toMatchObject({ id: 'c', extra: { contextId: 'server-1' } });
  });

  it('replaces the empty history that was rendered on a server', async () => {
    const { openPage, openTab } = setUpTabs();
    await sendTexts(await openTab(), 'a');
    const { state } = await openPage({ storage: undefined, live: false });
    expect(getTexts(await openPage({ state, storage: createStorage() }))).toEqual(['a', 're a']);
  });

  it('is deleted with its conversation', async () => {
    const { openTab } = setUpTabs();
    await sendTexts(await openTab(), 'a');
    const agent = a2a({ endpoint: 'http://agent.test/a2a' });
    void openConversationList(agent, { storage: createStorage() }).deleteConversation('c');
    await advanceTime();
    expect((await openTab()).state.extra).not.toHaveProperty('contextId');
  });
});
