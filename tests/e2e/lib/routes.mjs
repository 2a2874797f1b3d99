// Reads the service's routes from its source, so that a test can notice one that it does not cover.
import { readdirSync, readFileSync } from 'node:fs';
import { ROOT } from './process.mjs';

const read = (file) => readFileSync(`${ROOT}src/${file}`, 'utf8');

/** The paths that a provider lists, as string literals or as macros from its header. */
function providerPaths(name) {
  const list = read(`channels/${name}/provider.c`).match(/\.paths = NAMES\((.*?)\)/s)?.[1];
  return (list?.split(/,\s*/) ?? []).map((path) =>
    JSON.parse(
      path.startsWith('"')
        ? path
        : read(`channels/${name}/${name}.h`).match(`#define ${path} (.*)`)[1],
    ),
  );
}

/** Returns [{ method, path, isPage }]. */
export function sourceRoutes() {
  const own = [
    ...read('service/routes.c').matchAll(/\{"(GET|POST|DELETE)", "(.*?)", (page_)?/g),
  ].map(([, method, path, page]) => ({ method, path, isPage: Boolean(page) }));
  const providers = readdirSync(`${ROOT}src/channels`).filter((name) => !name.includes('.'));
  return [...own, ...providers.flatMap(providerPaths).map((path) => ({ method: 'POST', path }))];
}
