import type { ExpectedContent, SavedContent } from '../http/save-content.js';
import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { encodeQuery, path, tooLarge } from '../http/encoding.js';
import type {
  Artifact,
  ArtifactBody,
  ArtifactQuery,
  ArtifactReadQuery,
  UploadedContent,
} from '../../protocol/artifacts.js';
import type { Page } from '../../protocol/common.js';

const LARGEST_CONTENT = 100 << 20;
const TRANSFER_MS = 600_000;

export class ArtifactsApi {
  constructor(private readonly api: ApiCaller) {}

  /** The server does not fence this call, so confirm the lease first. */
  async create(body: ArtifactBody, options?: CallOptions): Promise<Artifact> {
    return this.api.report('/artifacts', body, { type: 200, name: 500 }, options);
  }

  /** Newest first. */
  async list(query: ArtifactQuery = {}, options?: CallOptions): Promise<Page<Artifact>> {
    return this.api.get('/artifacts', query, options);
  }

  async get(id: string, query: ArtifactReadQuery = {}, options?: CallOptions): Promise<Artifact> {
    return this.api.get(path`/artifacts/${id}`, query, options);
  }

  /** Stores bytes for an artifact's `contentRef`. Text is redacted; bytes go as they are. */
  async upload(content: string | Buffer, mediaType: string, options?: CallOptions): Promise<UploadedContent> {
    const body =
      typeof content === 'string'
        ? Buffer.from(this.api.connection.guard.portable({ content }).content)
        : content;
    if (body.length > LARGEST_CONTENT) throw tooLarge(body.length, LARGEST_CONTENT);
    const headers = { 'content-type': mediaType };
    return this.api.call({
      ...options,
      method: 'PUT',
      path: '/api/v1/artifact-contents',
      headers,
      body,
      timeoutMs: TRANSFER_MS,
    });
  }

  /** Writes the content to `file`, which appears only when it is whole and has the right hash. */
  async download(
    id: string,
    file: string,
    { forTask, ...expected }: ArtifactReadQuery & ExpectedContent = {},
    options?: CallOptions,
  ): Promise<SavedContent> {
    const { saveContent } = await import('../http/save-content.js');
    return this.api.call({
      ...options,
      method: 'GET',
      path: path`/api/v1/artifacts/${id}/content` + encodeQuery({ forTask }),
      timeoutMs: TRANSFER_MS,
      read: (response) =>
        saveContent(response, file, {
          sha256: expected.sha256,
          maxBytes: expected.maxBytes ?? LARGEST_CONTENT,
        }),
    });
  }
}
