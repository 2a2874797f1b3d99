// Runs nginx on loopback with config/nginx.conf.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterTest, examplePath, launch, scratchFolder, until } from './process.mjs';

export async function startNginx(t, port, service) {
  const folder = scratchFolder(t);
  const example = readFileSync(examplePath('nginx.conf'), 'utf8').replace('8470', service.port);
  const scratch = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (use) => `${use}_temp_path ${use};`,
  );
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid pid; events {}
     http { access_log off; ${scratch.join(' ')} server { listen 127.0.0.1:${port}; ${example} } }`,
  );
  const run = launch('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr']);
  afterTest(t, () => (run.child.kill(), run.done));
  await until(() =>
    fetch(`http://127.0.0.1:${port}/approvals/healthz`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
}
