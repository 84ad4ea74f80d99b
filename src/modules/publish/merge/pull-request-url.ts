import type { RemoteAddress } from '../../mirror/remote-address.js';

/** The forge's page for opening a pull request. Null for an address that has no web page. */
export function pullRequestUrl(
  { url, localPath }: RemoteAddress,
  branch: string,
  target: string,
): string | null {
  const remote = localPath
    ? null
    : URL.parse(url.includes('://') ? url : `ssh://${url.replace(/:\/?/, '/')}`);
  if (!remote) return null;
  const origin = /^https?:$/.test(remote.protocol) ? remote.origin : `https://${remote.hostname}`;
  const page = origin + remote.pathname.replace(/(\.git)?\/*$/, '');
  const query = (source: string, destination: string): string =>
    new URLSearchParams({ [source]: branch, [destination]: target }).toString();

  if (remote.hostname.includes('gitlab')) {
    return `${page}/-/merge_requests/new?${query('merge_request[source_branch]', 'merge_request[target_branch]')}`;
  }
  if (remote.hostname === 'bitbucket.org') return `${page}/pull-requests/new?${query('source', 'dest')}`;
  // GitHub, Gitea and Forgejo share this form.
  const [from, to] = [branch, target].map((name) => name.split('/').map(encodeURIComponent).join('/'));
  return `${page}/compare/${to}...${from}`;
}
